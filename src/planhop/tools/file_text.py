"""A page or file, as a tool's result."""

from collections.abc import Iterator

from planhop.core.evidence import Evidence
from planhop.core.tool import Outcome
from planhop.knowledge.document import Paragraph, Place
from planhop.knowledge.readers import ReadLimits, read
from planhop.tools.results import CUT_NOTE, MOST_CHARACTERS

_PASSAGE_CHARACTERS = 1200


def read_as_outcome(data: bytes, name: str, source: str) -> Outcome:
    """The text, and the same in passages that keep their pages and headings. It blocks."""
    passages: list[Evidence] = []
    left, note = MOST_CHARACTERS, ""
    for title, place, line in _lines(data, name):
        text = line[: max(left, 0)]
        left -= len(line) + 1
        location = " > ".join(filter(None, (place.label, *place.headings)))
        last = passages[-1] if passages else None
        same_place = last and (last.title, last.page, last.location) == (title, place.page, location)
        if last and same_place and len(last.text) + len(text) < _PASSAGE_CHARACTERS:
            passages[-1] = last.model_copy(update={"text": f"{last.text}\n{text}"})
        elif text:
            passages.append(
                Evidence(document=source, title=title, page=place.page, location=location, text=text)
            )
        if left < 0:
            note = CUT_NOTE
            break
    return Outcome(value="\n".join(passage.text for passage in passages), evidence=tuple(passages), note=note)


def _lines(data: bytes, name: str) -> Iterator[tuple[str, Place, str]]:
    for document in read(data, name, ReadLimits()):
        for block in document.blocks:
            if isinstance(block, Paragraph):
                yield document.title, block.place, block.text
                continue
            if heading := " ".join(filter(None, (block.caption, block.unit))):
                yield document.title, block.place, heading
            for row in block.rows:
                cells = zip(block.columns, row.cells, strict=False)
                yield document.title, block.place, "; ".join(f"{key}: {cell}" for key, cell in cells if cell)
