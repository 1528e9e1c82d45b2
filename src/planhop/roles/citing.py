"""Checks one part of a model's answer, and turns the ids that it names into quotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.guards.citations import Checker, Claim
from planhop.knowledge.terms import terms
from planhop.roles.answer_stream import FENCE, MARK, MARKS, STEP, AnswerStream, Part
from planhop.roles.draft import HERE, Prose, Table
from planhop.roles.sources import Sources, name_of

_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(([^()\n]*)\)")
_CODE_SPAN = re.compile(r"((?<![`\\])`[^`\n]+`(?!`))")
_FOOTNOTE = re.compile(r"\[(\d+)\]")
_TABLE_RULE = re.compile(r"[\s|:-]*")
_DEFINITION = re.compile(r"\A([\s>*+\d.)-]*\[[^\[\]]*\]):")
_TAG = re.compile(r"<(?=[A-Za-z]+[\s/][^<>]*=)")


@dataclass(frozen=True)
class Marked:
    """A part after its check. A table keeps its good cells."""

    part: Part
    piece: Prose | Table | None
    faults: Sequence[str] = ()

    @property
    def sources(self) -> list[Evidence]:
        return self.piece.sources if self.piece else []


class Marker:
    """For one answer. `given` is what the user has said."""

    def __init__(self, sources: Sources, given: str) -> None:
        self._sources = sources
        self._checker = Checker(sources.pieces, given)

    def passed(self, text: str) -> str:
        """For a closing line: it as plain text, or nothing if it fails."""
        return "" if self._checker.check(Claim(text)).faults else _as_text(text)

    def marked(self, part: Part, stream: AnswerStream) -> Marked:
        """`stream` is the one that the part came from."""
        if part.kind == "table":
            return self._table(part, stream.pointed)
        if part.kind == "code":
            return self._code(part, stream.pointed)
        if STEP.match(part.text):  # after a cited remark, which was taken for the start of the answer
            return Marked(part, None, ["no more steps can run once the answer has begun"])
        text = _as_text(part.text)
        claim, unknown = self._claim(MARKS.sub("", text), text, stream.pointed)
        checked = self._checker.check(claim)
        if faults := [*checked.faults, *unknown]:
            return Marked(part, None, faults)
        is_bare = stream.opener or text.startswith("#") or text.endswith(":")
        return Marked(part, self._prose(text, () if is_bare and not MARK.search(text) else checked.quotes))

    def _code(self, part: Part, pointed: str) -> Marked:
        """Of what follows the closing fence, only the marks count."""
        body, _, last = part.text.replace(HERE, "").rpartition("\n")
        fence = FENCE.match(last)
        code = f"{body}\n{fence[0] if fence else last}"
        checked = self._checker.check(Claim(code))
        if checked.faults:
            return Marked(part, None, checked.faults)
        quotes = self._checker.check(self._claim(code, last, pointed)[0]).quotes or checked.quotes
        return Marked(part, Prose(f"{code}\n{HERE}", (quotes,)) if quotes else Prose(code))

    def _claim(self, text: str, marked: str, pointed: str) -> tuple[Claim, list[str]]:
        """Also the faults of ids that name no source."""
        marks, known = MARK.findall(marked) or MARK.findall(pointed), self._sources.by_id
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

    def _table(self, part: Part, pointed: str) -> Marked:
        lines = [line.strip() for line in part.text.splitlines() if not _TABLE_RULE.fullmatch(line)]
        head, *rows = [
            [_as_text(cell.replace(r"\|", "|")).replace("**", "").strip() for cell in _cells(line)]
            for line in lines or ["|"]
        ]
        columns = [MARKS.sub("", cell) for cell in head]
        faults, checked_rows = list(self._checker.check(Claim(" | ".join(columns))).faults), []
        if faults or not rows:
            return Marked(part, None, faults)
        for row in rows:
            cells = []
            for cell, heading in zip([*row, *[""] * len(head)], head, strict=False):
                text = MARKS.sub("", cell)
                own = f"{cell} {heading}"
                claim, unknown = self._claim(text, own if MARK.search(own) else " ".join(row), pointed)
                claim = replace(claim, cited=_about(row[0], claim.cited)) if claim.loosely else claim
                claim = claim if MARK.search(own) else replace(claim, workings=())
                checked = self._checker.check(replace(claim, alone=bool(claim.cited and not claim.workings)))
                faults += [*checked.faults, *unknown]
                is_cited = MARK.search(own) or (re.search(r"\d", text) and not MARK.search(" ".join(row)))
                cells.append(
                    Statement("?") if checked.faults else Statement(text, checked.quotes if is_cited else ())
                )
            checked_rows.append(tuple(cells))
        return Marked(part, Table(tuple(columns), tuple(checked_rows)), faults)


def _about(label: str, sources: Sequence[Sequence[Evidence]]) -> Sequence[Sequence[Evidence]]:
    """Those whose documents a row's label names best, so that it can't take its neighbour's figure."""
    named = [len(set(terms(label)) & set(terms(f"{own[0].title} {name_of(own[0])}"))) for own in sources]
    return [own for own, count in zip(sources, named, strict=True) if count == max(named)]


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
        return _TAG.sub("‹", _FOOTNOTE.sub(r"(\1)", prose)).replace("![", "! [").replace("](", "] (")

    pieces = _CODE_SPAN.split(_DEFINITION.sub(r"\1 :", text.replace(HERE, "")))
    return "".join(piece if n % 2 else plain(piece) for n, piece in enumerate(pieces))


def _is_from(quote: Evidence, source: Sequence[Evidence]) -> bool:
    return any((quote.document, quote.text) == (piece.document, piece.text) for piece in source)
