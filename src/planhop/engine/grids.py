"""Works out the cells of a grid's row: search, read, and look once more where that was not enough."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from planhop.core.errors import BadReplyError, ToolError
from planhop.core.evidence import Evidence
from planhop.core.grid import Cell
from planhop.core.tool import Outcome, Tool, ToolContext
from planhop.engine.guarding import storable
from planhop.guards.guardrails import Blocked, Guardrail
from planhop.knowledge.index import StoredDocument
from planhop.roles.cells import Unsettled, read_cell, read_row
from planhop.roles.solver import Solver
from planhop.tools.documents import ReadableDocuments
from planhop.tools.search import PASSAGES, fetched

_FIRST_LOOK, _SECOND_LOOK = 2, 3
_WHOLE_PASSAGES, _WHOLE_CHARACTERS = 100, 8000
"""A document this short is read whole, so that "not stated" is sure."""


@dataclass(frozen=True)
class RowReader:
    document: StoredDocument
    readable: ReadableDocuments
    """That document alone."""
    tables: Tool | None
    solver: Solver
    guardrails: Guardrail
    context: ToolContext
    queries: Callable[[], Awaitable[Mapping[str, str]]]
    """What to search for, by question."""

    async def cells(self, questions: Sequence[str]) -> AsyncGenerator[tuple[str, Cell]]:
        """Each question with its cell, as soon as that is settled."""
        if not self.solver.model.capable:
            for question in questions:
                outcome = await self._queried(question) or await self._searched(question, PASSAGES)
                cell = await read_cell(self.solver, question, outcome, self.context.meter)
                yield question, await self._guarded(cell)
            return
        whole = await self._whole()
        evidence = {each: await self._first_look(each, whole) for each in questions}
        unsettled: dict[str, Unsettled] = {}
        for question, read in await self._read(evidence, may_search=not whole):
            if isinstance(read, Unsettled):
                unsettled[question] = read
            else:
                yield question, await self._guarded(read)
        if not unsettled:
            return
        for question, read in unsettled.items():
            if read.query:
                more = await self._searched(read.query, _SECOND_LOOK, tables_whole=True)
                evidence[question] = more.evidence
        faults = [
            f"Your last line for {number} failed a check: {each.fault}"
            for number, each in enumerate(unsettled.values(), 1)
            if each.fault
        ]
        for question, read in await self._read({each: evidence[each] for each in unsettled}, faults=faults):
            yield question, await self._guarded(read.given_up if isinstance(read, Unsettled) else read)

    async def _read(
        self,
        evidence: dict[str, tuple[Evidence, ...]],
        *,
        may_search: bool = False,
        faults: Sequence[str] = (),
    ) -> list[tuple[str, Cell | Unsettled]]:
        asked = self.solver, self.document.name, [*evidence], [*evidence.values()], self.context.meter
        return [*zip(evidence, await read_row(*asked, may_search=may_search, faults=faults), strict=True)]

    async def _whole(self) -> tuple[Evidence, ...]:
        if self.document.passages > _WHOLE_PASSAGES:
            return ()
        passages = await self.readable.passages(self.document.name, self.context.scope)
        is_short = sum(len(each.text) for each in passages) <= _WHOLE_CHARACTERS
        return fetched(passages).evidence if is_short else ()

    async def _first_look(self, question: str, whole: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
        queried = await self._queried(question) or Outcome()
        if whole:
            return *queried.evidence, *whole
        query = (await self.queries()).get(question, question)
        return *queried.evidence, *(await self._searched(query, _FIRST_LOOK)).evidence

    async def _searched(self, query: str, k: int, *, tables_whole: bool = False) -> Outcome:
        scope = self.context.scope
        passages = await self.readable.search(query, self.context, k)
        return fetched(await self.readable.with_tables_whole(passages, scope) if tables_whole else passages)

    async def _queried(self, question: str) -> Outcome | None:
        """A total over a sheet has to come from all of its rows."""
        with suppress(ToolError, BadReplyError):
            if (
                self.tables
                and (outcome := await self.tables.call({"question": question}, self.context)).found
            ):
                return outcome
        return None

    async def _guarded(self, cell: Cell) -> Cell:
        try:
            value = cell.value and await self.guardrails.on_output(storable(cell.value), self.context.scope)
        except Blocked as refusal:
            return Cell(status="failed", note=str(refusal))
        mask = self.guardrails.mask
        citations = tuple(each.model_copy(update={"quote": mask(each.quote)}) for each in cell.citations)
        return cell.model_copy(update={"value": value, "citations": citations, "note": mask(cell.note)})
