"""Everything that can happen in a run. The journal stores these, and every view of a run reads them."""

from typing import Annotated, Literal

from pydantic import Field, GetPydanticSchema, JsonValue
from pydantic_core import core_schema

from planhop.core.answer import Answer, Request
from planhop.core.blocks import Block
from planhop.core.evidence import Evidence
from planhop.core.plan import Plan
from planhop.core.plan_parse import parse_plan
from planhop.core.progress import Ending
from planhop.core.record import Record
from planhop.core.tool import Arguments, Outcome
from planhop.core.transcript import HistoryMessage
from planhop.core.usage import Budget, Usage
from planhop.core.variation import Variation

_AS_TEXT = core_schema.no_info_plain_validator_function(
    lambda plan: plan if isinstance(plan, Plan) else parse_plan(plan),
    json_schema_input_schema=core_schema.str_schema(),
    serialization=core_schema.plain_serializer_function_ser_schema(
        str, return_schema=core_schema.str_schema()
    ),
)
StoredPlan = Annotated[Plan, GetPydanticSchema(lambda *_: _AS_TEXT)]
"""A plan is stored and sent in its text form."""
PlanSource = Literal["model", "repaired", "fallback", "learned", "person", "fixed"]
"""`fallback` is a plain search in place of a plan that stayed invalid; `fixed` needed no planner.

`learned` stands only in runs that 0.1.0 stored.
"""


class BaseEvent(Record):
    """What every event has, beside its `type`."""

    run_id: str = ""
    sequence: int = 0
    at: float = 0.0
    """Seconds since the epoch."""
    path: tuple[str, ...] = ()
    """Empty for the run itself; otherwise the steps that lead to the child run that this belongs to."""
    usage: Usage = Usage()
    seconds: float = 0.0
    """With `usage`, the cost of the work that this event reports."""


class RunStarted(BaseEvent):
    """A run, or an agent's part of it, has begun."""

    type: Literal["run_started"] = "run_started"
    question: str
    strategy: str = "plan"
    budget: Budget = Budget()
    tools: tuple[str, ...] = ()
    """The only tools that the run may ever use, also after it is resumed."""
    within: dict[str, JsonValue] = {}
    """The part of the knowledge that it may read."""
    variation: Variation | None = None
    conversation: str | None = None
    history: tuple[HistoryMessage, ...] | None = None
    """The caller's own, in place of the conversation's stored turns."""
    approve_plan: bool = False
    team: bool = False
    """Its `tools` are agents."""
    previous_agent: str = ""
    """The one that answered the conversation's last message."""
    amends: str = ""
    """The request whose confirmation this message answered with a change."""
    withdrawn: tuple[str, ...] = ()
    """The proposals that this message did not confirm, as they were shown. The run may not put them again."""
    unfinished: str = ""
    """The request whose question this message has left unanswered."""
    viewing: str = ""
    """The id of the product on whose page the message was written."""
    agent: str = ""
    """For a child run: whose task it is. A second start on the same path is a handoff."""
    section: str = ""
    """For a child run: the heading of the report's section that it researches."""
    calls: tuple[dict[str, dict[str, JsonValue]], ...] = ()
    """What a model has read its task into: each an action's name, with its arguments."""
    language: str = ""
    handed_by: tuple[str, ...] = ()
    reason: str = ""
    given: tuple[Evidence, ...] = ()
    retrieved: tuple[Evidence, ...] = ()
    served: bool = False
    """A server drives it, and takes it up again after a restart."""
    queued: bool = False
    """The workers drive it."""
    draft: bool | None = None
    """Whether its reply is for staff to check and send. Runs of 0.1.0 don't say, and go by the settings."""
    agrees_to: str = ""
    """The run whose proposal this message says yes to, and which still waits for staff."""
    internal: bool = False
    """A colleague asks, and no customer."""


class RunResumed(BaseEvent):
    """A run goes on after a wait, an interruption or a failure."""

    type: Literal["run_resumed"] = "run_resumed"
    served: bool = False
    queued: bool = False
    worker: str = ""
    """The one that has taken it up."""


class Understood(BaseEvent):
    """What the models are told beside the question."""

    type: Literal["understood"] = "understood"
    question: str
    facts: tuple[str, ...] = ()
    history: tuple[HistoryMessage, ...] = ()
    cited: tuple[Evidence, ...] = ()
    """What the last answer rested on, so that it can be reworked."""


class PlanMade(BaseEvent):
    """The whole plan as it now stands. Steps that it keeps unchanged keep their results."""

    type: Literal["plan_made"] = "plan_made"
    plan: StoredPlan
    source: PlanSource
    note: str = ""
    language: str = ""
    """In a team: that of the message, as an ISO 639 code."""


class Surveyed(BaseEvent):
    """The search of the whole question that goes before the first model call."""

    type: Literal["surveyed"] = "surveyed"
    outcome: Outcome


class Retrieved(BaseEvent):
    """A search of an agent's knowledge for its task."""

    type: Literal["retrieved"] = "retrieved"
    step: str
    agent: str
    query: str
    documents: tuple[str, ...]


class Remembered(BaseEvent):
    """A team's model has read the message for what it tells of the user."""

    type: Literal["remembered"] = "remembered"
    facts: tuple[str, ...] = ()
    fault: str = ""


class StepStarted(BaseEvent):
    """A step has begun, with its references filled in."""

    type: Literal["step_started"] = "step_started"
    step: str
    arguments: Arguments = {}


class StepEnded(BaseEvent):
    """A step has ended, with its result."""

    type: Literal["step_ended"] = "step_ended"
    step: str
    status: Ending
    outcome: Outcome


class StepWaiting(BaseEvent):
    """A step waits for a person."""

    type: Literal["step_waiting"] = "step_waiting"
    step: str


class Outdated(BaseEvent):
    """Sources have changed since they were read, so the steps that rest on them are to run again."""

    type: Literal["outdated"] = "outdated"
    passages: tuple[str, ...]
    steps: tuple[str, ...]


class Reviewed(BaseEvent):
    """A model has judged the results so far."""

    type: Literal["reviewed"] = "reviewed"
    verdict: Literal["continue", "complete", "replan"]
    reason: str = ""
    plan: StoredPlan | None = None
    """With `replan`, the whole plan as it now stands."""
    gave_up: bool = False
    """A team's plan would have to change again, and may not."""


class Asked(BaseEvent):
    """The run needs an approval or a reply."""

    type: Literal["asked"] = "asked"
    request: Request


class Decided(BaseEvent):
    """A person has approved, rejected or replied."""

    type: Literal["decided"] = "decided"
    request: str
    approved: bool
    arguments: Arguments | None = None
    """For an approved write, exactly what may be sent."""
    text: str = ""
    """The reply to a question, or the reason for a rejection."""
    by: str = ""
    """The one of the staff who decided it for the user."""


class WriteStarted(BaseEvent):
    """A write is about to be sent. This is stored first."""

    type: Literal["write_started"] = "write_started"
    key: str
    tool: str
    arguments: Arguments


class WriteEnded(BaseEvent):
    """A write is done, has failed, or has an unknown outcome."""

    type: Literal["write_ended"] = "write_ended"
    key: str
    result: Literal["done", "failed", "unknown"]
    outcome: Outcome


class Said(BaseEvent):
    """The next piece of the answer, which has passed the grounding check and the guardrails."""

    type: Literal["said"] = "said"
    text: str
    sources: tuple[Evidence, ...] = ()
    """Those that it is the first to cite, in the order of their numbers."""
    block: Block | None = None
    """What `text` is the plain form of."""
    told: str | None = None
    """The step of an agent whose result has now been said in full."""


class RunEnded(BaseEvent):
    """The last event, unless the answer's status is `waiting` or `failed` and the run is resumed."""

    type: Literal["run_ended"] = "run_ended"
    answer: Answer
    fault: str = ""
    """What went wrong, where a team's reply only says that something did."""


class Rated(BaseEvent):
    """A person has rated the answer."""

    type: Literal["rated"] = "rated"
    good: bool | None
    """`None` takes the rating back."""


class Sent(BaseEvent):
    """In Agent Assist mode: staff sent the run's draft to the customer, in these words."""

    type: Literal["sent"] = "sent"
    text: str
    by: str = ""


Event = Annotated[
    RunStarted
    | RunResumed
    | Understood
    | PlanMade
    | Surveyed
    | Retrieved
    | Remembered
    | StepStarted
    | StepEnded
    | StepWaiting
    | Outdated
    | Reviewed
    | Asked
    | Decided
    | WriteStarted
    | WriteEnded
    | Said
    | RunEnded
    | Rated
    | Sent,
    Field(discriminator="type"),
]
