"""A small team whose agents plan in code, so that a test needs to script only what it is about."""

from dataclasses import replace

from planhop import Agent, NotAllowedError, ScriptedModel, ToolContext, tool
from planhop.core.blocks import Card, CardsBlock
from planhop.core.plan import single_step
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, Preview
from planhop.models.settings import ROLES
from planhop.roles import prompts


def doing(name, purpose, function, *examples, **more):
    """An agent that gives its whole request to one tool."""
    use = function if hasattr(function, "call") else tool(function)

    async def plan(task):
        return single_step(use.name, request=f"{task.amends} {task.request}".strip())

    return Agent(name=name, purpose=purpose, examples=examples, tools=[use], plan=plan, **more)


class Store:
    def __init__(self, status="delayed"):
        self.status = status
        self.amount = "$40"
        self.asked = []
        self.refunded = []

    async def track(self, request: str) -> Outcome:
        self.asked.append(("track", request))
        return Outcome(
            value=self.status,
            subject="green raincoat",
            reply=(Statement(f"Your green raincoat is {self.status}."),),
            instead="find a raincoat" if self.status == "cancelled" else "",
            handoff="people" if "torn" in request else "",
            note="it is damaged" if "torn" in request else "",
        )

    async def find(self, request: str) -> Outcome:
        self.asked.append(("find", request))
        title = "blue raincoat" if "raincoat" in request and "boots" not in request else "brown boots"
        cards = CardsBlock(cards=(Card(id=title, title=title, price="$90"),))
        return Outcome(value=title, subject=title, reply=(Statement("Try this:"),), blocks=(cards,))

    async def ticket(self, request: str, context: ToolContext) -> Outcome:
        self.asked.append(("ticket", request, [source.text for source in context.given]))
        return Outcome(value="T1", reply=(Statement("A colleague will write to you."),))

    async def refund(self, request: str) -> Outcome:
        self.refunded.append(request)
        return Outcome(value="refunded", reply=(Statement(f"I have refunded {self.amount}."),))

    async def preview(self, arguments, context):
        if "gift" in arguments["request"]:
            raise NotAllowedError("A gift can't be refunded.")
        return Preview("Shall I refund it?", {"Amount": self.amount, "For": arguments["request"]})

    @property
    def agents(self):
        refund = replace(tool(self.refund, writes=True), preview=self.preview)
        return [
            doing("orders", "parcels", self.track, "where is my parcel", handoffs=["people"]),
            doing("products", "products", self.find, "find a raincoat", "which boots suit it"),
            doing("refunds", "refunds", refund, "refund my money"),
            doing("people", "a person", self.ticket, "talk to a human"),
        ]


A_COMPLAINT = '{"language": "en", "mood": "unhappy", "own_order": false, "needs_staff": true, "policy": 0}'
JOBS = {
    "team_read": "read",
    "team_read_small": "read",
    "consent": "consent",
    "reply": "reply",
    "team_reword": "reword",
    "team_review": "review",
    "public_read": "post",
}


def job_of(prompt):
    system = prompt.messages[0].text
    return next((job for name, job in JOBS.items() if system.startswith(prompts.load(name)[0].text)), "other")


def message_in(prompt):
    """The user's latest words in a prompt that reads them."""
    asked = [each.text for each in prompt.messages if each.role == "user"]
    lines = (line.partition(": ") for text in asked for line in text.splitlines())
    return [said for label, _, said in lines if label in ("Message", "Reply")][-1]


def reading(said, otherwise=None, *, capable=True):
    """A model that reads a message as `said` has it: as a stance, or by how it begins into calls."""

    async def reply(prompt):
        job = job_of(prompt)
        if job in ("consent", "reply"):
            stance = said.get(message_in(prompt), "other")
            return "other" if "(" in stance else stance
        if job == "read":
            message = message_in(prompt)
            calls = said[max((each for each in said if message.startswith(each)), key=len, default=message)]
            return calls if calls[2] == "\n" else f"en\n{calls}"
        if job == "post":
            return A_COMPLAINT
        return (await (otherwise or ScriptedModel()).complete(prompt)).text

    return ScriptedModel(reply, capable=capable)


def all_reading(said, models):
    """These models by role, each of which also reads a team's messages."""
    return {role: reading(said, each, capable=each.capable) for role, each in models.items()}


def everywhere(model):
    return dict.fromkeys(ROLES, model)


def kinds(events, kind, path=()):
    return [event for event in events if event.type == kind and (path is None or event.path == path)]
