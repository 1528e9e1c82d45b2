"""Help pages as the owner sees them, and the documents that stand for what was taught."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath, PurePosixPath

from planhop.core.scope import Scope
from planhop.knowledge.index import Index
from planhop.knowledge.indexing.files import Supplied, is_file, is_url
from planhop.knowledge.passage import Passage
from planhop.shop.support.help_pages import HELP
from planhop.shop.teaching.store import Revision, Taught, TaughtAnswer

FOLDER = "(taught)/"
ANSWER_TITLE = "Our team's answer"
"""Shoppers see it as the source. The question is only a heading, which they never see."""

_ROW = re.compile(r"(?:^|, )row \d+$")


@dataclass(frozen=True)
class Original:
    """A help page that came from a file, a site or an upload."""

    name: str
    title: str
    place: str
    is_upload: bool = False

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.place).name


async def originals_in(index: Index, scope: Scope) -> list[Original]:
    sources = await index.sources(scope, HELP)
    uploads = {each.name for each in sources if not (is_file(each.key) or is_url(each.key))}
    places = {
        each.name: PurePath(each.key).relative_to(each.root).as_posix()
        for each in sources
        if is_file(each.key) and each.key != each.root and PurePath(each.key).is_relative_to(each.root)
    }
    documents = (each for each in await index.documents(scope, HELP) if not each.name.startswith(FOLDER))
    return [
        Original(each.name, each.title, places.get(each.name, each.name), each.metadata["path"] in uploads)
        for each in documents
    ]


def revised_by_name(revisions: Sequence[Revision], pages: Sequence[Original]) -> dict[str, Revision]:
    """By the name that each one's page has now, or had last."""
    names, taken = {each.name for each in pages}, {each.document for each in revisions}
    moved = {each.place: each.name for each in pages if each.name not in taken}
    return {r.document if r.document in names else moved.pop(r.place, r.document): r for r in revisions}


def heading_of(passage: Passage) -> str:
    return _ROW.sub("", passage.location).rpartition(" > ")[2]


def as_markdown(passages: Sequence[Passage]) -> str:
    """The index keeps no file, so a page is put together again from its passages."""
    title, blocks, above = passages[0].title if passages else "", [], list[str]()
    for passage in passages:
        path = [each for each in _ROW.sub("", passage.location).split(" > ") if each not in ("", title)]
        blocks += [f"{'#' * min(n + 1, 6)} {h}" for n, h in enumerate(path, 1) if path[:n] != above[:n]]
        blocks.append(passage.text)
        above = path
    return "\n\n".join([f"# {title}"] * bool(title) + blocks)


def document_of(item: TaughtAnswer | Revision) -> str:
    if isinstance(item, TaughtAnswer):
        return f"{FOLDER}{item.id}/answer.md"
    return f"{FOLDER}{item.id}/{PurePosixPath(item.place).stem or 'page'}.md"


def documents_of(taught: Taught) -> Iterator[Supplied]:
    for answer in taught.answers:
        # Under the heading that it corrects, whatever found the old fact finds the new one.
        headings = [*(each.heading for each in answer.corrects[:1]), answer.question]
        lines = (f"{'#' * n} {each}" for n, each in enumerate(filter(None, [ANSWER_TITLE, *headings]), 1))
        text = re.sub(r"^ *#+ +", "", answer.answer, flags=re.MULTILINE)  # a heading is no passage
        yield Supplied(document_of(answer), "\n\n".join([*lines, text]).encode())
    for revision in (each for each in taught.revisions if each.change == "edited"):
        yield Supplied(document_of(revision), revision.text.encode())
