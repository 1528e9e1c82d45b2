"""Reads one document's evidence into the cells of a grid's row."""

import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.grid import NOT_STATED, Cell
from planhop.core.plan import SEARCH, Step
from planhop.core.progress import StepRecord
from planhop.core.tool import Outcome
from planhop.core.usage import Budget, Meter
from planhop.models.asking import ask_text
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.answer_stream import AnswerStream, Part
from planhop.roles.briefing import room_for_evidence, today
from planhop.roles.citing import Marker
from planhop.roles.draft import Conclusion, Draft, Prose
from planhop.roles.solver import Solver
from planhop.roles.sources import Section, Sources, defused

_LINE = re.compile(r"(?m)^[\s*]*(\d{1,3})[.):]\**[ \t]*(.*)")
_MAY_SEARCH = (
    "These are excerpts. If the document may well say it elsewhere, write the words that it would use there, "
    "as in:\n4. search: termination by written notice"
)
_WORDS = (
    "Each question will be put to each of many documents like these. Under its number, write one search for "
    "it: the few words that such a document would have in the very sentence or table row that answers it."
)
_TOKENS_A_CELL = 200
_UNSUPPORTED = "the model's value is not borne out by the document"


@dataclass(frozen=True)
class Unsettled:
    """A cell that needs another look: with `query`, or else because of `fault`."""

    query: str = ""
    fault: str = ""

    @property
    def given_up(self) -> Cell:
        return Cell(status="not_found") if self.query else Cell(status="failed", note=_UNSUPPORTED)


async def search_words(
    model: ChatModel, documents: Sequence[str], questions: Sequence[str], meter: Meter
) -> dict[str, str]:
    """For each question, what to search every document for. One call spares most rows a second look."""
    asked = f"Documents: {defused('; '.join(documents))}\n{_numbered(questions)}"
    messages = Message("system", _WORDS), Message("user", asked)
    said = await ask_text(model, Prompt(messages, _TOKENS_A_CELL * len(questions), stable=1), meter)
    lines = dict(_LINE.findall(said.text))
    return {each: lines.get(str(number), "").strip() or each for number, each in enumerate(questions, 1)}


def _numbered(questions: Sequence[str]) -> str:
    return "\n".join(f"{number}. {question}" for number, question in enumerate(questions, 1))


async def read_row(
    solver: Solver,
    document: str,
    questions: Sequence[str],
    evidence: Sequence[Sequence[Evidence]],
    meter: Meter,
    *,
    may_search: bool,
    faults: Sequence[str] = (),
) -> list[Cell | Unsettled]:
    """For a capable model: one call, whatever the number of questions. Each has its own `evidence`."""
    model, reply = solver.model, _TOKENS_A_CELL * len(questions)
    system = "\n".join([prompts.load("cells")[0].text, *[_MAY_SEARCH] * may_search])
    closing = "\n".join([f"Document: {defused(document)}", _numbered(questions), *faults])
    sections = [Section("", each) for each in evidence]
    sources = Sources.of(sections, room_for_evidence(model, [system, closing], reply))
    messages = Message("system", system), Message("user", f"{today()}\n{sources}\n{closing}")
    said = await ask_text(model, Prompt(messages, reply, stable=1), meter)
    lines = dict(_LINE.findall(said.text.rpartition("\n")[0] if said.truncated else said.text))
    return [
        _checked(lines.get(str(number), ""), Marker(sources, question))
        for number, question in enumerate(questions, 1)
    ]


def _checked(line: str, marker: Marker) -> Cell | Unsettled:
    word, _, query = line.strip(" *").partition(":")
    if word.lower().startswith(NOT_STATED):
        return Cell(status="not_found")
    if word.lower() == "search" and query.strip():
        return Unsettled(query=query.strip())
    marked = marker.marked(Part("prose", line.replace("**", "").strip()), AnswerStream())
    if not (isinstance(marked.piece, Prose) and marked.sources and marked.piece.plain.strip()):
        return Unsettled(fault="; ".join(marked.faults) or "it needs a value, and a source")
    (draft := Draft()).add(marked.piece)
    return Cell(status="answered", value=marked.piece.plain.strip(), citations=draft.citations)


async def read_cell(solver: Solver, question: str, outcome: Outcome, meter: Meter) -> Cell:
    """A small model answers one question at a time, as it would in a run."""
    step = Step("E1", SEARCH, {"question": question})
    record = StepRecord(step, "done", {"question": question}, outcome)
    draft, ending, words, doubts = Draft(), Conclusion("not_found"), [], []
    async with aclosing(solver.solve(Findings(question, (record,)), (), meter, Budget().seconds)) as pieces:
        async for piece in pieces:
            if isinstance(piece, Conclusion):
                ending = piece
            elif isinstance(piece, Prose):
                draft.add(piece)
                words.append(piece.plain)
            else:
                doubts.append(Draft().add(piece).text)
    if ending.cut_short:
        return Cell(status="failed", note="the model took too long")
    if ending.status == "not_found" or not draft.citations:
        return Cell(status="not_found")
    return Cell(
        status="answered" if ending.status == "answered" else "partial",
        value=ending.short_answer or " ".join(words),
        citations=draft.citations,
        note=" ".join(doubts),
    )
