"""Makes the answer out of a run's findings, and says how far it can be trusted."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from planhop.core.answer import Status
from planhop.core.errors import OutOfBudgetError
from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import REMEMBER
from planhop.core.progress import StepRecord
from planhop.core.statements import Statement
from planhop.core.usage import Meter
from planhop.models.chat import ChatModel
from planhop.roles import caveats
from planhop.roles.briefing import Briefing, said_by_user
from planhop.roles.completion import Completion
from planhop.roles.draft import Conclusion, Piece, counted
from planhop.roles.formatting import is_short
from planhop.roles.results import is_value, results_as_they_are
from planhop.roles.writer import Writing

Pieces = AsyncGenerator[Piece | Conclusion]


@dataclass(frozen=True)
class Solver:
    model: ChatModel
    briefing: Briefing
    guidance: Callable[[], Awaitable[str]] | None = None
    """The owner's own words, such as a phone number, which an answer may repeat without a source."""

    async def solve(
        self,
        findings: Findings,
        writes: Collection[str],
        meter: Meter,
        seconds: float,
        completion: Completion | None = None,
    ) -> Pieces:
        """The answer piece by piece, and a `Conclusion` last. The engine reports the `writes` steps.

        `completion` is the answer that the planner or the reviewer has already begun.
        """
        deadline = asyncio.get_running_loop().time() + seconds
        if completion or self._needs_words(findings, writes):
            try:
                async with aclosing(self._written(findings, writes, meter, completion)) as pieces:
                    while piece := await _next_by(deadline, pieces):
                        yield piece
                return
            except OutOfBudgetError as error:
                findings = replace(findings, cut_short=error.budget)
        for piece in results_as_they_are(findings, writes):
            yield piece

    def _needs_words(self, findings: Findings, writes: Collection[str]) -> bool:
        """A small model is not made to copy out what a tool has given: that is slow, and it slips."""
        results = [record for record in findings.results if record.step.id not in writes]
        if findings.cut_short in ("time", "token") or not (results or findings.survey or not findings.steps):
            return False
        if findings.steps and all(record.step.id in writes for record in findings.ends):
            return False
        if self.model.capable or not results or not all(map(is_value, results)):
            return True
        is_asked = not findings.written_by_hand and any(record.step.use != REMEMBER for record in results)
        return is_asked and all(is_short(record.outcome.value) for record in results)

    async def _written(
        self, findings: Findings, writes: Collection[str], meter: Meter, completion: Completion | None
    ) -> Pieces:
        if completion is None:
            meter.require_tokens()
            completion = Completion(self.model, *await self.briefing.for_answer(self.model, findings), meter)
        given = said_by_user(findings) + (f"\n{await self.guidance()}" if self.guidance else "")
        writing = Writing(self.model, completion, given, meter, sums_up=not findings.calls)
        async with aclosing(writing.pieces()) as pieces:
            async for piece in pieces:
                if writing.stream.opener == "not found":
                    yield Conclusion("not_found")  # ahead of its words, which a team's agent keeps to itself
                yield piece
        for ending in _ending(findings, writes, writing, completion.sources.shortened):
            yield ending


async def _next_by(deadline: float, pieces: Pieces) -> Piece | Conclusion | None:
    """The clock is held around each wait, since a timeout must not span a `yield`."""
    limit = asyncio.timeout_at(deadline)
    try:
        async with limit:
            await asyncio.sleep(0)  # with no time left, no call is begun
            return await anext(pieces, None)
    except TimeoutError:
        if not limit.expired():
            raise
        raise OutOfBudgetError("time") from None


def _ending(
    findings: Findings, writes: Collection[str], writing: Writing, shortened: Sequence[StepRecord]
) -> Iterator[Piece | Conclusion]:
    """What the model can't be relied on to own up to comes from the run's record."""
    opener, missing = writing.stream.opener, writing.missing
    broken = [each for each in findings.gaps if _is_lost(each, findings) and each.step.id not in writes]
    undone = list(caveats.left_undone(findings, writes))
    if opener == "not found" or not (writing.cited or (writing.has_spoken and not writing.dropped)):
        yield from caveats.unknowns([findings.question] * (not writing.has_spoken))
        yield from (*undone, *caveats.unknowns([*map(caveats.gap_in_words, broken)]))
        yield from caveats.nearest(findings)
        yield from caveats.cut_short(findings.cut_short)
        yield Conclusion("not_found", unknown=(findings.question,), cut_short=findings.cut_short)
        return
    used = findings.leading_to(each for each in findings.done if _gave_any(each, writing.cited))
    clipped = [each for each in shortened if each in used]
    yield from (*caveats.shortfalls(used), *caveats.unread(clipped), *undone)
    yield from caveats.unknowns([*missing, *map(caveats.gap_in_words, broken)])
    doubts = list(_doubts(writing))
    yield from (Statement(text, (), "paragraph") for text in doubts)
    yield from caveats.cut_short(findings.cut_short)
    unknown = (
        *missing,
        *(each.task for each in broken),
        *(why for each in used for why in each.outcome.missed),
    )
    is_cut = any(each.outcome.cut for each in used) or any(
        is_value(each) or each.step.each for each in clipped
    )
    status: Status = "partial" if unknown or doubts or is_cut or findings.cut_short else "answered"
    yield Conclusion(status, writing.short_answer, unknown, findings.cut_short)


def _is_lost(record: StepRecord, findings: Findings) -> bool:
    """Whether it broke, or never ran, and no later step made up for it. To find nothing is no loss."""
    later = findings.steps[findings.steps.index(record) + 1 :]
    made_up = findings.replans and any(each.status == "done" for each in later)
    return record.status in ("failed", "pending") and not (made_up and record.status == "failed")


def _gave_any(record: StepRecord, cited: Sequence[Evidence]) -> bool:
    return any(
        source.document == quote.document and source.text.startswith(quote.text)
        for source in record.outcome.evidence
        for quote in cited
    )


def _doubts(writing: Writing) -> Iterator[str]:
    if writing.dropped:
        yield f"I left out {counted(writing.dropped, 'statement')} that the sources do not bear out."
    if writing.invented:
        yield f"This may well be wrong: the sources do not mention {writing.invented[0]}."
    if writing.truncated:
        yield "This answer is cut short: it reached the model's limit of length."
    if not (writing.cited or writing.stream.opener):
        yield "This answer cites no source."
