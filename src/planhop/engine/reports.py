"""A report: each section is a child run, and their answers are said in turn under one numbering."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace

from planhop.core.answer import Answer, Status
from planhop.core.events import RunStarted
from planhop.core.outline import SECTION, format_outline
from planhop.core.plan import ASK_USER, REMEMBER, Plan, Step
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome
from planhop.core.transcript import HistoryMessage
from planhop.engine.answering import SourceChanged, end, guarded, say
from planhop.engine.freshness import drop_outdated
from planhop.engine.run import Run
from planhop.roles import caveats
from planhop.roles.draft import Conclusion, Draft

_UNFOUND = "What could not be found"


async def research_section(
    run: Run, step: Step, arguments: Arguments, research: Callable[[Run], Awaitable[None]]
) -> Outcome:
    """A model that answers as it reviews has begun to write by the end of this, beside the other sections."""
    child = _child(run, step.id)
    if child.path not in run.state.tasks:
        context = (
            *run.task.findings().history,
            HistoryMessage(role="assistant", content=format_outline(run.task.plan or Plan())),
            HistoryMessage(role="user", content=run.task.question),
        )
        # Shown the other sections, a small model researches them all.
        is_told = run.resources.solver.model.capable or arguments["heading"] == arguments["question"]
        started = RunStarted(
            question=str(arguments["question"]),
            section=str(arguments["heading"]),
            tools=tuple(child.resources.tools),
            history=context if is_told else (),
        )
        await child.record(started)
    await research(child)
    outcomes = (*(each.outcome for each in child.task.steps.values()), child.task.survey or Outcome())
    read = tuple(dict.fromkeys(source for each in outcomes for source in each.evidence))
    return Outcome(value=[*dict.fromkeys(each.document for each in read)], found=bool(read), seen=read)


async def conclude_report(run: Run, cut_short: str | None) -> None:
    draft, unfound, endings = Draft(), [], []
    for name, record in run.task.steps.items():
        ending = Conclusion("not_found")
        if record.status == "done":
            await say(run, draft, Statement(str(record.step.arguments["heading"]), (), "heading"))
            ending = await _say_section(_child(run, name), run, draft)
        if ending.status == "not_found":
            question, why = record.step.arguments["question"], record.outcome.note
            unfound.append(f"{question} ({why})" if why else str(question))
        endings.append(ending)
    if unfound:
        await say(run, draft, Statement(_UNFOUND, (), "heading"))
    for question in unfound:
        await say(run, draft, Statement(question, (), "bullet"))
    for statement in caveats.cut_short(cut_short):
        await say(run, draft, statement)
    statuses = {each.status for each in endings}
    status: Status = statuses.pop() if len(statuses) == 1 else "partial"
    unknown = dict.fromkeys(
        [*(gap for each in endings if each.status == "partial" for gap in each.unknown), *unfound]
    )
    answer = Answer(
        run_id=run.log.run_id,
        status=status if endings else "not_found",
        answer=draft.text,
        citations=draft.citations,
        evidence=run.task.findings().best_first(draft.cited),
        blocks=draft.blocks,
        unknown=tuple([await guarded(run, gap) for gap in unknown]),
        cut_short=cut_short or next(filter(None, (each.cut_short for each in endings)), None),
    )
    await end(run, answer)


async def _say_section(child: Run, run: Run, draft: Draft) -> Conclusion:
    ending = Conclusion("not_found")
    async with aclosing(child.solve(child.task.findings())) as pieces:
        async for piece in pieces:
            if isinstance(piece, Conclusion):
                ending = piece
            else:
                await say(run, draft, piece)
    if await drop_outdated(run):
        raise SourceChanged
    return ending


def _child(run: Run, step: str) -> Run:
    """A section only reads. Its question may be a model's wording, so none of it is remembered."""
    tools = {
        name: tool
        for name, tool in run.resources.tools.items()
        if not tool.writes and name not in (SECTION, REMEMBER, ASK_USER)
    }
    return replace(run, resources=replace(run.resources, tools=tools), path=(*run.path, step))
