"""A run's evidence as a model is shown it: under short ids, marked off as data, and cut to a budget."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from pathlib import PurePath

from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import LOOKUP, SEARCH, escape_references, format_step
from planhop.core.progress import StepRecord
from planhop.core.values import as_text
from planhop.models.chat import estimate_tokens

_TAG = re.compile(r"<(?=\s*/?\s*evidence)|<(?=\|)", re.IGNORECASE)
_OUR_MARK = re.compile(r"\[(S\d+)\]")
_ROW_NUMBER = re.compile(r",? ?row \d+$")
_SMALLEST_PART = 60
_LONGEST_LABEL = 160


def defused(text: str) -> str:
    """Text from outside can pass neither for the end of the evidence, an id, nor a chat template's mark."""
    return _OUR_MARK.sub(r"(\1)", _TAG.sub("‹", text))


@dataclass(frozen=True)
class Section:
    """What one search or step gave."""

    heading: str
    evidence: Sequence[Evidence]
    query: str = ""
    """What its passages were sought for."""
    record: StepRecord | None = None

    @property
    def is_ranked(self) -> bool:
        """Only its best passages were wanted, so nothing is lost with the others."""
        step = self.record.step if self.record else None
        return step is None or (
            step.use in (LOOKUP, SEARCH) and all(each.passage_id for each in self.evidence)
        )


def sections_of(findings: Findings) -> list[Section]:
    """In the order that they came, so that a later prompt begins as the one before it did."""
    survey = findings.survey.evidence if findings.survey else ()
    ahead = [
        Section("Cited by your last answer", findings.cited, findings.question),
        Section("A search for the request", survey, findings.question),
    ]
    steps = [
        Section(
            f"{format_step(record.step)}{_result(record, findings)}",
            [source for each in (record.outcome, *record.outcome.rivals) for source in each.evidence],
            record.task
            if record.step.use in (LOOKUP, SEARCH) and not record.step.each
            else findings.question,
            record,
        )
        for record in findings.steps
    ]
    return [*(each for each in ahead if each.evidence), *steps]


def _result(record: StepRecord, findings: Findings) -> str:
    outcome = record.outcome
    if not record.ended:
        return " -> not run yet"
    parts = [record.status.replace("_", " ")] * (record.status != "done")
    is_used = any(record.step.id in other.step.needs for other in findings.steps)
    if record.step.use == LOOKUP and is_used and outcome.found:
        parts.append(f"guessed: {as_text(outcome.value)[:200]}")
    parts += filter(None, [outcome.note, *outcome.missed[:5]])
    return f" -> {escape_references('; '.join(parts))}" if parts else ""


@dataclass
class Sources:
    """Neighbouring passages of one page or section share an id."""

    by_id: dict[int, list[Evidence]] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    """One for each section."""
    shortened: list[StepRecord] = field(default_factory=list)
    """The steps of which something that counts was left out."""

    @classmethod
    def of(cls, sections: Sequence[Section], tokens: int, *, excerpts: bool = False) -> "Sources":
        """With `excerpts`, each piece is shown only as far as it is quoted, and headings are left out."""
        sources, seen = cls(), set[tuple[str, int | None, str]]()
        tokens -= sum(estimate_tokens(each.heading) for each in sections)
        fresh = [  # a table that was asked for is shown whole, whichever of its rows came before
            [
                each
                for each in own.evidence
                if _is_new(each, excerpts, seen) or (each.kind == "row" and not own.is_ranked)
            ]
            for own in sections
        ]
        for section, wanted, kept in zip(sections, fresh, _fitted(fresh, tokens, excerpts), strict=True):
            lost = {each.document for each in wanted} - {each.document for each in kept}
            is_short = kept != wanted and (
                not section.is_ranked or (lost and section.record and section.record.step.each)
            )
            sources.shortened += [section.record] if is_short and section.record else []
            lines = [f"## {defused(section.heading)}"] * bool(section.heading)
            earlier = set(section.evidence).difference(wanted)
            again = [f"S{n}" for n, own in sources.by_id.items() if not excerpts and _overlap(own, earlier)]
            lines += [f"Shown above: {', '.join(again)}"] * bool(again)
            lines += [sources._added(group, excerpts) for group in _grouped(kept, excerpts)]
            lines += ["(There was no room for the rest of this.)"] * bool(is_short)
            sources.texts.append("\n".join(lines))
        return sources

    @property
    def pieces(self) -> list[Evidence]:
        return [piece for source in self.by_id.values() for piece in source]

    def __str__(self) -> str:
        return fenced("\n".join(filter(None, self.texts))) if any(self.texts) else ""

    def _added(self, group: list[Evidence], excerpts: bool) -> str:
        self.by_id[number := len(self.by_id) + 1] = group
        shown = group if group[0].passage_id else group[:1]
        label, *texts = _excerpts(shown) if excerpts else (label_of(group[0]), *_compact(shown))
        return f"[S{number}] {defused(label)}\n{defused(chr(10).join(texts))}"


def fenced(text: str) -> str:
    return f"<evidence>\n{text}\n</evidence>"


def name_of(source: Evidence) -> str:
    """A file goes by its name, and a record or a tool's result by its title."""
    path = PurePath(source.document)
    is_file = source.kind in ("passage", "row") and path.suffix and "://" not in source.document
    return path.name if is_file else source.title or source.document


def label_of(source: Evidence) -> str:
    name, section = name_of(source), _ROW_NUMBER.sub("", source.location)
    parts = [
        f"{name} p.{source.page}" if source.page else name,
        *section.split(" > ")[-1 if source.page else -3 :],
    ]
    if "://" in source.document and source.document != name:
        parts.append(source.document)
    return " ".join(" > ".join(dict.fromkeys(filter(None, parts))).split())[:_LONGEST_LABEL]


def _overlap(some: Sequence[Evidence], others: Iterable[Evidence]) -> bool:
    return not {(s.document, s.page, s.text) for s in some}.isdisjoint(
        (o.document, o.page, o.text) for o in others
    )


def _is_new(piece: Evidence, excerpts: bool, seen: set[tuple[str, int | None, str]]) -> bool:
    key = piece.document, piece.page, piece.quote if excerpts else piece.text
    return key not in seen and not seen.add(key)  # type: ignore[func-returns-value]


def _fitted(sections: Sequence[Sequence[Evidence]], tokens: int, excerpts: bool) -> list[list[Evidence]]:
    """Each section, and within it each document, keeps its next piece in turn. The latest goes first."""
    queues: list[list[tuple[int, int]]] = []
    for number, pieces in reversed(list(enumerate(sections))):
        by_document = defaultdict(list)
        for place, piece in enumerate(pieces):
            by_document[piece.document].append((number, place))
        queues.append(_in_turns(by_document.values()))
    kept: dict[tuple[int, int], Evidence] = {}
    turns = _in_turns(queues)
    for rank, (number, place) in enumerate(turns):
        piece = sections[number][place]
        size = estimate_tokens(piece.quote if excerpts else piece.text) + 4
        # One huge result must not crowd out those that still wait for their first turn.
        room = max(tokens // max(len(queues) - rank, 1), _SMALLEST_PART)
        if size > room and tokens > _SMALLEST_PART and not piece.passage_id:
            piece, size = _cut(piece, room), room
        if size <= tokens:
            kept[number, place], tokens = piece, tokens - size
    return [[kept[key] for key in sorted(kept) if key[0] == number] for number in range(len(sections))]


def _in_turns(queues: Iterable[Sequence[tuple[int, int]]]) -> list[tuple[int, int]]:
    return [key for turn in zip_longest(*queues) for key in turn if key]


def _cut(piece: Evidence, tokens: int) -> Evidence:
    text = piece.text.encode()[: 3 * tokens - 15].decode(errors="ignore")
    return piece.model_copy(update={"text": text.rsplit("\n" if "\n" in text else " ", 1)[0], "span": None})


def _grouped(pieces: Sequence[Evidence], by_page: bool) -> Iterable[list[Evidence]]:
    groups = defaultdict(list)
    for piece in pieces:  # a join has the same result for each file that it read
        place = piece.document, piece.page if by_page else label_of(piece)
        groups[place if piece.passage_id else piece.text].append(piece)
    return groups.values()


def _excerpts(pieces: Sequence[Evidence]) -> Iterator[str]:
    """A label, and then each section's quotes behind its heading."""
    first = pieces[0]
    named = [name_of(first), f"p.{first.page}" if first.page else first.title]
    yield ", ".join(dict.fromkeys(filter(None, named)))[:_LONGEST_LABEL]
    for heading, group in groupby(pieces, lambda piece: _ROW_NUMBER.sub("", piece.location).split(" > ")[-1]):
        section = list(group)
        text = "\n".join(_compact(section) if section[0].kind == "row" else (each.quote for each in section))
        lead = "" if heading == first.title or heading in text else f"{heading[:_LONGEST_LABEL]}:"
        yield ("\n" if "\n" in text else " ").join(filter(None, [lead, re.sub(r"\n\s*\n", "\n", text)]))


def _compact(pieces: Sequence[Evidence]) -> Iterator[str]:
    """Rows of one table say their caption and column headings once."""
    for caption, group in groupby(pieces, _caption):
        rows = list(group)
        if len(rows) < 3 or caption is None:
            yield from (each.text for each in rows)
            continue
        yield from filter(None, [caption])
        above: list[str] = []
        for row in rows:
            first, *cells = row.text.removeprefix(f"{caption} - ").split("; ")
            headings, values = (
                [cell.rpartition(": ")[0] for cell in cells],
                [cell.rpartition(": ")[2] for cell in cells],
            )
            if any(headings) and headings != above:
                yield " | ".join(["", *(above := headings)]).strip()
            yield " | ".join([first, *values])


def _caption(piece: Evidence) -> str | None:
    """`None` for what is no row of the index."""
    caption, found, _ = piece.text.partition("; ")[0].partition(" - ")
    return (caption if found else "") if piece.kind == "row" and piece.passage_id else None
