"""What a team says: each agent's reply as its task ends, and the last word, which is never an error."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace

from planhop.core.answer import Answer, Request, Status
from planhop.core.blocks import CardsBlock
from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import REMEMBER, SAY, Step
from planhop.core.progress import UNRESOLVED, StepRecord
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.engine.answering import end, guarded, say
from planhop.engine.resources import Member, Team
from planhop.engine.run import Run
from planhop.engine.team.drafts import without_a_person
from planhop.engine.team.noting import note
from planhop.roles.draft import Conclusion, Draft, Piece, Prose, Table, statements_in
from planhop.roles.team.agent import REFUSAL
from planhop.roles.team.refusal import DECLINED, OWN_WORDS, out_of_options

_UNKNOWN_WRITE = (
    "I could not confirm whether that went through, so I have not tried again. "
    "Please have it checked before you repeat it."
)


async def reply(child: Run, team: Team, member: Member, *, aloud: bool) -> Outcome:
    """What tools have worded stays as it is. The solver says the rest, and it is checked as any answer."""
    findings = child.task.findings()
    records = findings.steps
    worded = (
        await say_worded(child, team, member)
        if aloud
        else [piece for each in records for piece in _worded(child, each)]
    )
    spoken_for = {
        name
        for each in records
        if _worded(child, each)
        for name in each.step.needs
        if name not in each.step.after or child.task.steps[name].step.use == REMEMBER
    }
    unworded = [each for each in findings.results if not (_worded(child, each) or each.step.id in spoken_for)]
    conclusion = Conclusion("answered" if findings.results and not findings.gaps else "not_found")
    written: list[Piece] = []
    if (unworded or ((findings.survey or not records) and not worded)) and (aloud or member.writes_replies):
        steps = findings.leading_to(unworded) if worded else records
        # Of its own records, a capable model's account of what is missing is all that anyone could give.
        owns_up = bool(member.agent.menu and member.writes_replies and not member.retrieve)
        written, conclusion = await _solved(
            child, replace(findings, steps=tuple(steps)), aloud=aloud, owns_up=owns_up
        )
    said = list(statements_in([*worded, *written]))
    text = " ".join(statement.text for statement in said)
    subjects = [each.outcome.subject for each in reversed(findings.done) if each.outcome.reply]
    cards = [card for each in worded if isinstance(each, CardsBlock) for card in each.cards]
    found = [source for each in findings.done for source in each.outcome.evidence]
    if not aloud and (written or not records):  # what it went by need not have come from a step
        found += [*findings.cited, *(findings.survey.evidence if findings.survey else ())]
        conclusion = Conclusion("answered") if found and not member.writes_replies else conclusion
    own = [Evidence(kind="tool", document=member.agent.name, text=text)] if written and not aloud else []
    cited = [source for each in said for source in each.sources]  # first, so that documents are cited
    declined = member.agent.name == REFUSAL and all(e.outcome.value == DECLINED for e in records)
    return Outcome(
        value=DECLINED if declined else next(filter(None, [*subjects, conclusion.short_answer]), text[:200]),
        found=conclusion.status != "not_found",
        subject=conclusion.short_answer,
        evidence=(*cited, *own, *found) if not aloud else findings.best_first(found[: len(cards) + 8]),
        missed=conclusion.unknown if conclusion.status == "partial" else (),
        note=text or "; ".join(each.outcome.note for each in findings.gaps),
        reply=tuple(said[:1]),
        instead=next((each.outcome.instead for each in records if each.outcome.instead), ""),
    )


def is_groundwork(run: Run, team: Team, step: Step) -> bool:
    later = (record.step for record in run.task.steps.values() if step.id in record.step.needs)
    return any(step.use in team.members[each.use].agent.builds_on for each in later)


async def _solved(
    child: Run, findings: Findings, *, aloud: bool, owns_up: bool
) -> tuple[list[Piece], Conclusion]:
    """An agent that found nothing keeps quiet: another may yet do better."""
    pieces: list[Piece] = []
    conclusion, draft = Conclusion("not_found"), Draft.after(child.state.said)
    told, quiet = 0, False
    async with aclosing(child.solve(findings)) as stream:
        async for piece in stream:
            if isinstance(piece, Conclusion):
                conclusion, quiet = piece, piece.status == "not_found" and not owns_up
                continue
            pieces.append(piece)
            if aloud and not quiet and isinstance(piece, Prose | Table) and (told or piece.sources):
                for each in pieces[told:]:
                    await say(child, draft, each)
                told = len(pieces)
    if conclusion.status == "not_found":
        own = [each for each in pieces[told:] if owns_up and isinstance(each, Prose | Table)]
        pieces = [*pieces[:told], *own]
    for each in pieces[told:] if aloud else ():
        await say(child, draft, each)
    return pieces, conclusion


async def say_worded(child: Run, team: Team, member: Member) -> list[Piece]:
    """Says what the steps that ended since the run last waited have put into words."""
    worded = {name: _worded(child, record) for name, record in child.task.steps.items()}
    for pieces in worded.values() if is_draft(child, team) else ():
        pieces[:] = [
            kept
            for each in pieces
            for kept in (without_a_person(each, team.agents) if isinstance(each, Statement) else [each])
        ]
    fresh = {name: pieces for name, pieces in worded.items() if name not in child.task.told}
    if member.agent.menu:
        await _reword(child, member, fresh)
    draft = Draft.after(child.state.said)
    for name, pieces in fresh.items():
        for index, piece in enumerate(pieces):
            await say(child, draft, piece, told=name if index == len(pieces) - 1 else None)
    return [piece for pieces in worded.values() for piece in pieces]


async def _reword(child: Run, member: Member, fresh: Mapping[str, list[Piece]]) -> None:
    """In place, and all in one call."""
    is_refusal, steps = member.agent.name == REFUSAL, child.task.steps
    lines = [
        (pieces, place, piece)
        for name, pieces in fresh.items()
        for place, piece in enumerate(pieces)
        if isinstance(piece, Statement) and not _is_own_words(steps[name].step, member)
    ]
    # A shortcut, which no model has read, is not kept waiting for the voice either.
    message = child.state.root.question if child.task.language and not is_refusal else ""
    texts = await member.rewording.lines(
        [p.text for *_, p in lines], child.task.language, child.meter, message
    )
    for (pieces, place, piece), text in zip(lines, texts, strict=True):
        pieces[place] = replace(piece, text=text)


def _is_own_words(step: Step, member: Member) -> bool:
    return step.use == SAY or (member.agent.name == REFUSAL and bool(step.arguments.get(OWN_WORDS)))


def _worded(child: Run, record: StepRecord) -> list[Piece]:
    pieces: list[Piece] = [*record.outcome.reply, *record.outcome.blocks]
    if not pieces and (child.writes(record.step) or record.status == "declined"):
        pieces = [Statement(text, (), "paragraph") for text in _what_became_of(child, record)]
    if pieces and isinstance(pieces[0], Statement) and pieces[0].layout == "inline":
        pieces[0] = replace(pieces[0], layout="paragraph")
    return pieces


def _what_became_of(child: Run, record: StepRecord) -> Iterator[str]:
    writes = [each for each in child.state.writes.values() if each.started.tool == record.step.use]
    if record.status == "declined":
        wrote = any(each.result != "failed" for each in child.state.writes.values())
        yield "All right, I have not done that." if wrote else "All right, I have changed nothing."
    elif record.status == "done":
        yield "Some of that could not be done." if record.outcome.missed else "That is done."
    elif record.status == "failed":
        unknown = any(each.result == "unknown" for each in writes)
        yield _UNKNOWN_WRITE if unknown else "That did not go through, so nothing was changed."


async def conclude_team(run: Run, team: Team, cut_short: str | None = None, fault: str = "") -> None:
    """`fault` is for the journal. The user is told only that it did not work, and what else to try."""
    if not fault:
        await note(run, team)  # last, so that the reply has streamed by now
    records = list(run.task.steps.values())
    draft, agents = Draft.after(run.state.said), _speakers(run)
    requests = () if fault else tuple([await _shown(run, team, each) for each in run.state.requests.values()])
    open_ = [each for each in records if each.status in UNRESOLVED]
    gave_up = bool(fault or cut_short or run.task.gave_up or not all(each.outcome.reply for each in open_))
    if not requests and gave_up:
        agents.append(REFUSAL)
        unknown = not (fault or cut_short) and all(each.status == "not_found" for each in open_)
        last = [*_last_resort(run, team, partly=bool(draft.text), unknown=unknown and not _any_failed(run))]
        await say_fixed(run, team, last, draft)
        rewording, message = team.members[REFUSAL].rewording, run.state.root.question
        if not (fault or cut_short) and (advice := await rewording.advice(message, run.meter)):
            await say(run, draft, Statement(advice, (), "paragraph"))
    done = [each for each in records if each.status == "done" and each.outcome.value != DECLINED]
    helped = [each for each in done if not is_groundwork(run, team, each.step)]
    called_off = not gave_up and any(each.arguments and not each.ended for each in records)
    status = "partial" if called_off else _status(records, helped, troubled=gave_up or bool(open_))
    shorts = [each.outcome.subject for each in helped if each.outcome.reply]
    evidence = {
        (s.document, s.text): s for s in (*draft.cited, *(s for r in done for s in r.outcome.evidence))
    }
    answer = Answer(
        run_id=run.log.run_id,
        status="waiting" if requests else status,
        answer="\n\n".join(filter(None, [draft.text, *map(str, requests)])),
        short_answer=await guarded(run, "; ".join(shorts)) if all(shorts) else "",
        citations=draft.citations,
        evidence=tuple(evidence.values()),
        blocks=draft.blocks,
        unknown=tuple(each.task for each in open_),
        cut_short=cut_short,
        requests=requests,
        agents=tuple(dict.fromkeys(agents)),
        draft=is_draft(run, team),
    )
    await end(run, answer, fault=fault)


def is_draft(run: Run, team: Team) -> bool:
    started = run.state.root.started
    return team.drafts(started.tools) if started.draft is None else started.draft


async def say_fixed(run: Run, team: Team, lines: Sequence[Statement], draft: Draft) -> None:
    """In the user's language."""
    texts = await team.members[REFUSAL].rewording.lines([s.text for s in lines], _language(run), run.meter)
    for statement, text in zip(lines, texts, strict=True):
        await say(run, draft, replace(statement, text=text))


def _language(run: Run) -> str:
    return next(filter(None, (task.language for task in (*run.state.tasks.values(), run.task))), "")


def _any_failed(run: Run) -> bool:
    return any(each.status == "failed" for task in run.state.tasks.values() for each in task.steps.values())


async def _shown(run: Run, team: Team, request: Request) -> Request:
    """The journal keeps it as code worded it, and a write is held to that."""
    task = run.state.tasks.get(tuple((request.step or "").split(".")[:1]))
    member = team.members.get(task.started.agent) if task else None
    if not (task and member and member.agent.menu):
        return request
    shown = await member.rewording.request(request, task.language, run.meter)
    return shown.model_copy(update={"text": await guarded(run, shown.text)}) if shown != request else request


def _last_resort(run: Run, team: Team, *, partly: bool, unknown: bool) -> Iterator[Statement]:
    """However a run stops, a write that was sent and not yet told of is told."""
    for write in run.state.writes.values():
        task = run.state.tasks.get(write.started.path)
        if not task or not any(task.steps[name].step.use == write.started.tool for name in task.told):
            done = write.ended.outcome.reply if write.ended and write.result == "done" else ()
            text = {"done": "The change was made.", "failed": "Nothing was changed."}.get(write.result)
            yield from done or [Statement(text or _UNKNOWN_WRITE, (), "paragraph")]
    colleagues = [each for each in team.agents if each.name in run.resources.tools]
    yield from out_of_options(colleagues, partly=partly, unknown=unknown, draft=is_draft(run, team))


def _speakers(run: Run) -> list[str]:
    tasks = (run.state.tasks.get((name,)) for name in run.task.steps)
    return [name for task in tasks if task for name in (*task.started.handed_by, task.started.agent)]


def _status(records: list[StepRecord], helped: list[StepRecord], *, troubled: bool) -> Status:
    declined = any(each.outcome.value == DECLINED for each in records)
    if not helped:
        return "refused" if declined and not troubled else "not_found"
    return "partial" if troubled or declined or any(each.outcome.missed for each in helped) else "answered"
