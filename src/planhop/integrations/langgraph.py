"""planhop as a LangGraph graph. Each node resumes the run's own loop, and pauses it a stage further on.

The graph's state is a view of the journal, so a node that is run again repeats nothing that was done.
"""

from collections.abc import Callable, Coroutine, Sequence
from contextlib import aclosing, suppress
from typing import Annotated, Any, TypedDict

from planhop.app.api import Planhop
from planhop.app.awaitables import Call, RunCall
from planhop.core.answer import Request
from planhop.core.decision import Approve, Decision, Edit, Reject
from planhop.core.errors import InputError, PlanhopError, missing_extra
from planhop.core.outcomes import in_full
from planhop.core.plan import format_step
from planhop.core.progress import StepRecord
from planhop.engine.run import Pause, Paused
from planhop.engine.state import RunState
from planhop.guards.guardrails import Blocked
from planhop.integrations.exchanges import Exchange, next_move
from planhop.integrations.variation import pausing

try:
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
    from langchain_core.runnables import RunnableLambda
    from langgraph.graph import END, START, StateGraph, add_messages
    from langgraph.graph.state import CompiledStateGraph
    from langgraph.types import Checkpointer, interrupt
except ImportError:
    raise missing_extra("the graph", "langgraph") from None


class PlanState(TypedDict, total=False):
    """Plain data only, which any checkpointer can hold."""

    messages: Annotated[list[AnyMessage], add_messages]
    plan: list[str]
    """The steps that are still to run."""
    past_steps: list[tuple[str, str]]
    """Those that have ended, each with its result."""
    run_id: str
    answer: dict[str, Any] | None
    """The run's `Answer` without its evidence, once it has ended or waits."""


def planhop_graph(
    app: Planhop, *, checkpointer: Checkpointer = None, **options: Any
) -> CompiledStateGraph[PlanState]:
    """`options` are those of `Planhop.ask`, such as `strategy` and `approve_plan`."""
    if "conversation" in options:
        raise InputError("the graph's messages are its conversation; leave conversation= out")
    nodes = _Nodes(app, options)
    graph = StateGraph(PlanState)
    for name, work, then in (
        ("planner", nodes.planner, "executor"),
        ("executor", nodes.executor, "replanner"),
        ("replanner", nodes.replanner, "executor"),
        ("person", nodes.person, "executor"),
    ):
        graph.add_node(name, _for_either_caller(work, app))
        graph.add_conditional_edges(name, _route(then), [then, "person", END])
    graph.add_edge(START, "planner")
    return graph.compile(checkpointer=checkpointer, name="planhop")


def _for_either_caller(
    work: Callable[[PlanState], Coroutine[Any, Any, PlanState]], app: Planhop
) -> RunnableLambda[PlanState, PlanState]:
    def blocking(state: PlanState) -> PlanState:
        return Call(work(state), app._background).wait()

    return RunnableLambda(blocking, afunc=work, name=work.__name__)


def _route(then: str) -> Callable[[PlanState], str]:
    def route(state: PlanState) -> str:
        if (answer := state["answer"]) is None:
            return then
        return "person" if answer["status"] == "waiting" else END

    return route


class _Nodes:
    def __init__(self, app: Planhop, options: dict[str, Any]) -> None:
        self._app, self._options = app, options

    async def planner(self, state: PlanState) -> PlanState:
        messages = state.get("messages", [])
        if not (messages and isinstance(last := messages[-1], HumanMessage)):
            raise InputError("the last of `messages` is not the user's; end them with the question")
        move = await next_move(self._app, _exchanges(messages[:-1]), last.text)
        app = pausing(self._app, "before_steps")
        run_id = await _until_paused(
            app.ask(last.text, conversation=move.conversation, history=move.history, **self._options)
        )
        return await self._view(run_id)

    async def executor(self, state: PlanState) -> PlanState:
        return await self._advance(state["run_id"], "after_steps")

    async def replanner(self, state: PlanState) -> PlanState:
        """Reviews the results if the strategy wants that, and answers once no step is left."""
        return await self._advance(state["run_id"], "before_steps")

    async def person(self, state: PlanState) -> PlanState:
        """The decision covers the request that was shown, whatever the run has come to wait for since."""
        run_id, answer, mistake = state["run_id"], state["answer"] or {}, ""
        request = Request.model_validate(answer["requests"][0])
        while True:
            said = interrupt({"run_id": run_id, **request.model_dump(mode="json"), "mistake": mistake})
            if request.id not in RunState.of(await self._app.events(run_id)).requests:
                return await self._advance(run_id, "before_steps")  # it was decided elsewhere
            try:
                return await self._advance(run_id, "before_steps", await _decision(self._app, said, request))
            except (InputError, Blocked) as error:
                mistake = str(error)

    async def _advance(self, run_id: str, pause: Pause, decision: Decision | None = None) -> PlanState:
        await _until_paused(pausing(self._app, pause).resume(run_id, decision))
        return await self._view(run_id)

    async def _view(self, run_id: str) -> PlanState:
        run = RunState.of(await self._app.events(run_id))
        answer, records = run.answer, run.root.steps.values()
        if answer and answer.status == "failed":
            raise PlanhopError(answer.answer)  # so that the graph's own retry, or a new invoke, goes on
        view = PlanState(
            run_id=run_id,
            plan=[format_step(each.step) for each in records if not (each.ended or run.finished)],
            past_steps=[(each.task, _result(each)) for each in records if each.ended],
            answer=answer.model_dump(mode="json", exclude={"evidence"}) if answer else None,
        )
        if answer and run.finished:
            marks = {"planhop_run_id": run_id, "status": answer.status}
            view["messages"] = [AIMessage(str(answer), id=f"planhop-{run_id}", response_metadata=marks)]
        return view


async def _until_paused(run: RunCall) -> str:
    run_id = ""
    with suppress(Paused):
        async with aclosing(aiter(run)) as events:
            async for event in events:
                run_id = event.run_id
    return run_id


def _result(record: StepRecord) -> str:
    if record.status == "done":
        return in_full(record.outcome)
    return ": ".join(filter(None, [record.status.replace("_", " "), record.outcome.note]))


def _exchanges(messages: Sequence[AnyMessage]) -> list[Exchange]:
    exchanges, question = [], ""
    for message in messages:
        if isinstance(message, HumanMessage):
            question = message.text
        elif isinstance(message, AIMessage) and message.text and not message.tool_calls:
            run_id = message.response_metadata.get("planhop_run_id", "")
            exchanges.append(Exchange(question, message.text, run_id))
    return exchanges


async def _decision(app: Planhop, said: object, request: Request) -> Decision:
    match said:
        case True:
            return Approve(request.id)
        case False:
            return Reject(request=request.id)
        case {"edit": str() | dict() as change}:
            return Edit(change, request.id)
        case {"reject": str() as reason}:
            return Reject(reason, request.id)
        case str() if decision := await app.decision_in(said, request):
            return decision
    raise InputError('that is no decision; resume with "yes", "no", {"edit": ...} or {"reject": "why"}')
