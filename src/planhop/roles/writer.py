"""A model's answer, checked as it arrives. Nothing that it writes is released before that."""

import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from planhop.core.errors import OutOfBudgetError
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.text import words
from planhop.core.usage import Meter
from planhop.guards.citations import Checker, Claim
from planhop.models.chat import ChatModel, Message, estimate_tokens
from planhop.roles.answer_stream import MARK, MARKS, AnswerStream, Part
from planhop.roles.draft import HERE, Grid, Prose
from planhop.roles.speech import Speech

_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(([^()\n]*)\)")
_CODE_SPAN = re.compile(r"(`[^`\n]*`)")
_FOOTNOTE = re.compile(r"\[(\d+)\]")
_TABLE_RULE = re.compile(r"[\s|:-]*")
_REPAIR = (
    "Your answer failed a check:\n{faults}\n\nWrite it again{where}, with its closing lines. Cite the right "
    "source, give the working, or leave out what the evidence does not say."
)
_UNCITED = "it cites no source"


@dataclass(frozen=True)
class _Result:
    """A part after its check. A table keeps its good cells."""

    part: Part
    piece: Prose | Grid | None
    faults: Sequence[str] = ()


class Writing:
    """One answer being written. After `pieces` has run out, the attributes say how it went."""

    def __init__(self, model: ChatModel, speech: Speech, given: str, meter: Meter) -> None:
        self.stream = AnswerStream()
        self.cited: list[Evidence] = []
        self.dropped = 0
        self.truncated = False
        self._model, self._speech, self._meter = model, speech, meter
        self._sources = speech.sources
        self._checker = Checker(self._sources.pieces, given)
        self._said: list[str] = []

    @property
    def has_spoken(self) -> bool:
        return bool(self._said)

    @property
    def short_answer(self) -> str:
        said = self.stream.short_answer.strip(" .\"“”'`")
        is_none = not said or said.lower() in ("none", "not found")
        return "" if is_none or self._checker.check(Claim(said)).faults else said

    async def pieces(self) -> AsyncGenerator[Prose | Grid]:
        """From the first fault on, all is held back until the model has had its one chance to mend it."""
        held: list[_Result] = []
        async with aclosing(self._parts(self._speech)) as parts:
            async for part in parts:
                held.append(self._checked(part))
                if not any(each.faults for each in held) and (self.cited or _sources_of(held[-1].piece)):
                    for piece in self._released(held):
                        yield piece
                    held = []
        held = self._again(held)  # an opening figure may have got its working further down
        faults = [f"- {each.part.text[:120]}: {fault}" for each in held for fault in each.faults]
        if not (faults or self.cited or self.stream.opener or any(_sources_of(each.piece) for each in held)):
            faults = [_UNCITED] * bool(held and self._sources.by_id)
        if faults and not self.truncated:
            held = await self._repaired(held, faults)
        for piece in self._released(held):
            yield piece

    async def _parts(self, speech: Speech) -> AsyncGenerator[Part]:
        stream = self.stream = AnswerStream()
        try:
            async with aclosing(speech.pieces()) as texts:
                async for text in texts:
                    for part in stream.feed(text):
                        yield part
            self.truncated = speech.truncated
            for part in stream.finish(truncated=speech.truncated):
                yield part
        finally:
            await speech.close()

    async def _repaired(self, held: list[_Result], faults: Sequence[str]) -> list[_Result]:
        first, prompt = self.stream, self._speech.prompt
        where = f" from “{held[0].part.text[:60]}” on, as the user has seen the rest" if self._said else ""
        asked = _REPAIR.format(faults="\n".join(faults[:20]), where=where)
        messages = (*prompt.messages, Message("assistant", self._speech.text), Message("user", asked))
        if (
            sum(estimate_tokens(each.text) for each in messages) + estimate_tokens(self._speech.text)
            > self._model.window
        ):
            return held
        try:
            speech = Speech(self._model, replace(prompt, messages=messages), self._sources, self._meter)
            parts = [part async for part in self._parts(speech) if _gist(part) not in self._said]
        except OutOfBudgetError:
            parts = []
        if (
            (self._said and self.stream.opener == "not found")
            or not parts
            or re.match(r"E\d+ = ", parts[0].text)
        ):
            self.stream, self.truncated = first, False
            return held
        self.stream.opener = first.opener if self._said else self.stream.opener
        parts[0] = replace(parts[0], gap=held[0].part.gap)
        return self._again([self._checked(part) for part in parts])

    def _again(self, results: Sequence[_Result]) -> list[_Result]:
        return [self._checked(each.part) if each.faults else each for each in results]

    def _released(self, results: Sequence[_Result]) -> Iterator[Prose | Grid]:
        gap = ""
        for each in results:
            self.dropped += bool(each.faults)
            gap = max(gap, each.part.gap, key=lambda space: space.count("\n")) if gap else each.part.gap
            if each.piece:
                self.cited += _sources_of(each.piece)
                self._said.append(_gist(each.part))
                yield replace(each.piece, gap=gap) if isinstance(each.piece, Prose) else each.piece
                gap = ""

    def _checked(self, part: Part) -> _Result:
        if part.kind == "table":
            return self._table(part)
        if part.kind == "code":
            body, fence, after = re.split(r"(`{3,}|~{3,})(?=[^`~]*\Z)", part.text)
            checked = self._checker.check(Claim(body + fence))
            own = (
                self._checker.check(self._claim(f"{body}{fence}", after)[0]).quotes
                if MARK.search(after)
                else ()
            )
            quotes = own or checked.quotes
            piece = Prose(f"{body}{fence}" + f"\n{HERE}" * bool(quotes), (quotes,) * bool(quotes))
            return _Result(part, None if checked.faults else piece, checked.faults)
        text = _as_text(part.text)
        claim, unknown = self._claim(MARKS.sub("", text), text)
        checked = self._checker.check(claim)
        if faults := [*checked.faults, *unknown]:
            return _Result(part, None, faults)
        is_bare = self.stream.opener or text.startswith("#") or text.endswith(":")
        return _Result(part, self._prose(text, () if is_bare and not MARK.search(text) else checked.quotes))

    def _claim(self, text: str, marked: str) -> tuple[Claim, list[str]]:
        """Also the faults of ids that name no source."""
        marks, known = MARK.findall(marked) or MARK.findall(self.stream.pointed), self._sources.by_id
        ids = list(dict.fromkeys(number for mark in marks for number in _ids(mark)))
        workings = [mark[2:-1].partition("=")[0] for mark in marks if mark.startswith("[=")]
        claim = Claim(
            text, [known[number] for number in ids if number in known], workings, not MARK.search(marked)
        )
        return claim, [f"there is no source S{number}" for number in ids if number not in known]

    def _prose(self, text: str, quotes: Sequence[Evidence]) -> Prose:
        """Each quote is cited where its source was named, and any other at the last mark."""
        text = (
            re.sub(r"([.!?:]?\**)\Z", r" [S0]\1", text, count=1) if quotes and not MARK.search(text) else text
        )
        places = [
            [
                quote
                for quote in quotes
                if any(_is_from(quote, self._sources.by_id.get(n, ())) for n in _ids(run))
            ]
            for run in MARKS.findall(text)
        ]
        if places:
            places[-1] += [quote for quote in quotes if not any(quote in place for place in places)]
        return Prose(MARKS.sub(HERE, text), tuple(map(tuple, places)))

    def _table(self, part: Part) -> _Result:
        lines = [line.strip() for line in part.text.splitlines() if not _TABLE_RULE.fullmatch(line)]
        head, *rows = [
            [_as_text(cell.replace(r"\|", "|")).replace("**", "").strip() for cell in _cells(line)]
            for line in lines or ["|"]
        ]
        columns = [MARKS.sub("", cell) for cell in head]
        faults, checked_rows = list(self._checker.check(Claim(" | ".join(columns))).faults), []
        if faults or not rows:
            return _Result(part, None, faults)
        for row in rows:
            cells = []
            for cell, heading in zip([*row, *[""] * len(head)], head, strict=False):
                text = MARKS.sub("", cell)
                own = f"{cell} {heading}"
                claim, unknown = self._claim(text, own if MARK.search(own) else " ".join(row))
                checked = self._checker.check(claim if MARK.search(own) else replace(claim, workings=()))
                faults += [*checked.faults, *unknown]
                is_cited = MARK.search(own) or (re.search(r"\d", text) and not MARK.search(" ".join(row)))
                cells.append(
                    Statement("?") if checked.faults else Statement(text, checked.quotes if is_cited else ())
                )
            checked_rows.append(tuple(cells))
        return _Result(part, Grid(tuple(columns), tuple(checked_rows)), faults)


def _cells(line: str) -> list[str]:
    return re.split(r"(?<!\\)\|", line.removeprefix("|").removesuffix("|"))


def _ids(marks: str) -> Iterator[int]:
    for mark in MARK.findall(marks):
        for first, last in re.findall(r"(\d+)(?:\s*[–-]\s*S?(\d+))?", mark) if mark[1] == "S" else ():
            yield from range(int(first), int(last or first) + 1)[:30]


def _as_text(text: str) -> str:
    """A link shows its address and an image is not loaded. A source's footnote must not pass for ours."""

    def plain(prose: str) -> str:
        prose = _LINK.sub(lambda link: link[0] if MARK.match(link[0]) else f"{link[1]} ({link[2]})", prose)
        return _FOOTNOTE.sub(r"(\1)", prose).replace("![", "! [").replace("](", "] (")

    pieces = _CODE_SPAN.split(text.replace(HERE, ""))
    return "".join(piece if n % 2 else plain(piece) for n, piece in enumerate(pieces))


def _is_from(quote: Evidence, source: Sequence[Evidence]) -> bool:
    return any((quote.document, quote.text) == (piece.document, piece.text) for piece in source)


def _gist(part: Part) -> str:
    return " ".join(words(MARKS.sub("", part.text)))


def _sources_of(piece: Prose | Grid | None) -> list[Evidence]:
    return piece.sources if piece else []
