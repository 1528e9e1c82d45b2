"""Teaching one brand's shop: each change is checked, kept and indexed."""

import asyncio
import secrets
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, Literal, TypeVar

from planhop.core.errors import ConflictError, InputError, UnreadableFileError, did_you_mean
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.core.text import sentence_spans, words
from planhop.engine.guarding import storable
from planhop.guards.personal_data import FINDERS, masked
from planhop.knowledge.indexing.files import is_url
from planhop.knowledge.passage import with_context
from planhop.knowledge.readers import ReadLimits, read
from planhop.shop.support.help_pages import HELP
from planhop.shop.teaching.knowledge import TaughtKnowledge
from planhop.shop.teaching.pages import (
    FOLDER,
    Original,
    as_markdown,
    document_of,
    documents_of,
    heading_of,
    originals_in,
    revised_by_name,
)
from planhop.shop.teaching.store import Guidance, Item, Revision, Struck, Taught, TaughtAnswer

T = TypeVar("T", bound=Item)

LONGEST = {"question": 300, "answer": 2000, "guidance": 300, "page": 200_000, "sentence": 2000}
MOST = {"answers": 1000, "guidance": 20, "revisions": 1000, "sentences": 20}

_SEARCHED, _READ, _OFFERED = 16, 4, 6
_LIKELY, _BEHIND, _UNRELATED = 0.0, 2.5, -9.0
"""In the reranker's logits."""


class Overlap(Struck):
    """A sentence of the help pages that speaks of the same thing as an answer."""

    document: str
    title: str
    likely: bool
    """It answers that very question."""


class HelpPage(Record):
    name: str
    title: str
    state: Literal["original", "edited", "removed", "uploaded"] = "original"
    """With `uploaded`, an upload of the same file name has taken its place."""
    by: str = ""
    at: float = 0.0
    """When it was changed, in seconds since the epoch."""
    file: Literal["same", "changed", "gone"] = "same"
    """What has become of its own file since then."""


class OpenPage(HelpPage):
    text: str
    """What shoppers get, as Markdown. For a page that was removed, what they got."""
    original: str
    """What its file says now."""
    original_then: str
    """What its file said when the page was changed."""


class Teaching:
    """Changes are signed with the user of `scope`."""

    def __init__(self, knowledge: TaughtKnowledge, scope: Scope) -> None:
        self._knowledge, self._scope = knowledge, scope

    async def taught(self) -> Taught:
        return await self._knowledge.taught.of(self._scope.brand)

    async def answer(
        self,
        question: str,
        answer: str,
        *,
        corrects: Sequence[Struck] | None = None,
        replaces: str | None = None,
        asked_by: str = "",
    ) -> TaughtAnswer:
        question = masked(" ".join(_checked("question", question).split()), FINDERS)
        answer = _checked("answer", answer)
        if not words(question):
            raise InputError("the question has no words; write it out")
        _require_text("answer", answer)
        if corrects is None:
            corrects = [each for each in await self.overlaps(question, answer) if each.likely]
        if len(corrects) > MOST["sentences"]:
            raise InputError(f"an answer corrects at most {MOST['sentences']} sentences; edit the page")
        struck = tuple(map(_struck, corrects))
        new = TaughtAnswer(
            **self._signed(replaces), question=question, answer=answer, corrects=struck, asked_by=asked_by
        )

        def add(taught: Taught) -> Taught:
            others = _without(taught.answers, replaces, "answer") if replaces else taught.answers
            if any(words(each.question) == words(question) for each in others):
                raise ConflictError("that question has an answer already; edit that one")
            asker = next((each.asked_by for each in taught.answers if each.id == replaces), asked_by)
            return _with(taught, "answers", *others, new.model_copy(update={"asked_by": asker}))

        await self._change(add)
        return new

    async def guide(self, text: str, *, replaces: str | None = None) -> Guidance:
        new = Guidance(**self._signed(replaces), text=" ".join(_checked("guidance", text).split()))
        await self._change(
            lambda t: _with(
                t, "guidance", *(_without(t.guidance, replaces, "guidance") if replaces else t.guidance), new
            )
        )
        return new

    async def remove(self, item_id: str) -> None:
        def remove(taught: Taught) -> Taught:
            if any(each.id == item_id for each in taught.guidance):
                return _with(taught, "guidance", *_without(taught.guidance, item_id, "guidance"))
            return _with(taught, "answers", *_without(taught.answers, item_id, "answer or guidance"))

        await self._change(remove)

    async def overlaps(self, question: str, answer: str = "") -> list[Overlap]:
        """Best first. Encoders can't tell whether one agrees with the answer, so a person decides."""
        knowledge, question = self._knowledge, _checked("question", question)
        asked = f"{question} {answer[: LONGEST['question']]}".strip()
        found = await knowledge.rerank(asked, await knowledge.uncorrected(asked, self._scope, _SEARCHED))
        parts = [
            (each, each.text[slice(*span)])
            for each in found[:_READ]
            for span in ([(0, len(each.text))] if each.cells else sentence_spans(each.text))
        ]
        texts = [with_context(text, heading_of(each)) for each, text in parts]
        own, both = await knowledge.score(question, texts), await knowledge.score(asked, texts)
        scores = [(one + other) / 2 for one, other in zip(own, both, strict=True)]
        floor = max(_LIKELY, max(scores, default=0) - _BEHIND)
        ranked = sorted(zip(scores, parts, strict=True), key=lambda each: -each[0])[:_OFFERED]
        return [
            Overlap(
                sentence=text,
                heading=heading_of(each),
                document=each.document,
                title=each.title,
                likely=score >= floor,
            )
            for score, (each, text) in ranked
            if score > _UNRELATED
        ]

    async def pages(self) -> list[HelpPage]:
        """Those that have been changed come first."""
        originals, revised = await self._pages()
        opened = [await self._open(name, each) for name, each in revised.items()]
        changed = (HelpPage(**each.model_dump(include={*HelpPage.model_fields})) for each in opened)
        listed = {*revised, *(each.upload for each in revised.values())}
        plain = (each for each in originals.values() if each.name not in listed)
        return [*changed, *(HelpPage(name=each.name, title=each.title) for each in plain)]

    async def page(self, name: str) -> OpenPage:
        page, revision = await self._named(name)
        if revision:
            return await self._open(page.name, revision)
        text = await self._text(page.name)
        return OpenPage(name=page.name, title=page.title, text=text, original=text, original_then=text)

    async def edit_page(self, name: str, text: str, *, seen: float | None = None) -> None:
        text = _checked("page", text)
        await asyncio.to_thread(_require_text, "page", text)
        await self._revise(name, "edited", text=text, seen=seen)

    async def remove_page(self, name: str) -> None:
        await self._revise(name, "removed")

    async def restore_page(self, name: str) -> None:
        _, revision = await self._named(name)
        if revision is None:
            raise InputError(f"{name} has not been changed, so there is nothing to bring back")
        await self._change(lambda t: _with(t, "revisions", *_without(t.revisions, revision.id, "change")))
        await self._drop([revision.upload])

    async def remove_document(self, name: str) -> bool:
        """For the list of documents. False for an upload, or another that is none of the help pages."""
        for answer in (await self.taught()).answers:
            if document_of(answer) == name:
                await self.remove(answer.id)
                return True
        originals, revised = await self._pages()
        stands_in = any(name in (each.upload, document_of(each)) for each in revised.values())
        if is_page := stands_in or (name in originals and not originals[name].is_upload):
            await self.remove_page(name)
        return is_page

    async def take_uploads(self, names: Collection[str]) -> list[str]:
        """Each takes the place of the page that has its file name. Gives what the owner should be told."""
        originals, revised = await self._pages()
        notes = []
        for name in (each for each in names if each in originals):
            if name in revised:  # the earlier upload of this name had been edited or removed
                await self.restore_page(name)
            alike = _namesakes(name, [each for each in originals.values() if not each.is_upload])
            if len(alike) == 1:
                await self._revise(alike[0].name, "uploaded", upload=name)
                notes.append(f"Shoppers now get your {alike[0].file_name}. Teach can bring the old one back.")
            elif alike:
                several = " and ".join(each.place for each in alike[:3])
                notes.append(f"{several} have that name too, and stay. Remove the one that it corrects.")
        return notes

    async def erase(self) -> None:
        """An answer is the brand's, and stays. The question was this user's, however it was reworded."""

        def is_theirs(answer: TaughtAnswer) -> bool:
            return answer.asked_by == self._scope.user

        def erased(taught: Taught) -> Taught:
            blank = {"question": "", "asked_by": ""}
            answers = (each.model_copy(update=blank) if is_theirs(each) else each for each in taught.answers)
            return _with(taught, "answers", *answers)

        if any(map(is_theirs, (await self.taught()).answers)):
            await self._change(erased)
            await self._knowledge.scrub()

    async def index(self) -> None:
        """Brings the help collection in line with what is kept, and again if that has changed meanwhile."""
        version, knowledge, scope = 0, self._knowledge, self._knowledge.operator(self._scope)
        while (taught := await self.taught()).version != version:
            version, documents = taught.version, [*documents_of(taught)]
            if documents:
                await knowledge.add(documents, scope, collection=HELP)
            stored = {each.name for each in await knowledge.index.sources(scope, HELP)}
            stale = stored - {each.name for each in documents}
            await self._drop([name for name in stale if name.startswith(FOLDER)])

    async def _drop(self, names: Collection[str]) -> None:
        scope = self._knowledge.operator(self._scope)
        for name in filter(None, names):
            with suppress(InputError):  # it has gone already
                await self._knowledge.remove(name, scope, HELP)

    async def _change(self, changed: Callable[[Taught], Taught]) -> None:
        await self._knowledge.taught.change(self._scope.brand, changed)
        await self.index()

    async def _revise(
        self,
        name: str,
        change: Literal["edited", "removed", "uploaded"],
        *,
        text: str = "",
        upload: str = "",
        seen: float | None = None,
    ) -> None:
        page, earlier = await self._named(name)
        new = Revision(
            **self._signed(earlier.id if earlier else None),
            change=change,
            document=page.name,
            place=page.place,
            title=page.title,
            original=await self._text(page.name) or (earlier.original if earlier else ""),
            text=text or (await self.page(name)).text * (change == "removed"),
            upload=upload,
        )

        def revise(taught: Taught) -> Taught:
            same = [each for each in taught.revisions if each.id == new.id or each.document == page.name]
            if seen is not None and same and same[0].at != seen:
                raise ConflictError(f"{same[0].by} has changed this page meanwhile; open it again to see how")
            return _with(taught, "revisions", *(each for each in taught.revisions if each not in same), new)

        await self._change(revise)
        if earlier and earlier.upload != upload:
            await self._drop([earlier.upload])

    async def _pages(self) -> tuple[dict[str, Original], dict[str, Revision]]:
        originals = await originals_in(self._knowledge.index, self._scope)
        revised = revised_by_name((await self.taught()).revisions, originals)
        return {each.name: each for each in originals}, revised

    async def _named(self, name: str) -> tuple[Original, Revision | None]:
        """By its document's name, by that of the one in its place, or by its path below its folder."""
        originals, revised = await self._pages()
        gone = {own: Original(own, each.title, each.place) for own, each in revised.items()}
        known = gone | originals
        for own, each in revised.items():
            name = own if name and name in (each.upload, document_of(each)) else name
        placed = [each for each in known.values() if f"/{name}".endswith(f"/{each.place}")]
        found = [known[name]] if name in known else [e for e in placed if e.place == name] or placed
        if len(found) != 1:
            mend = did_you_mean(name, [each.place for each in known.values()])
            raise InputError(f"there is no help page {name!r}; {mend}")
        return found[0], revised.get(found[0].name)

    async def _open(self, name: str, revision: Revision) -> OpenPage:
        now = await self._text(name)
        return OpenPage(
            name=name,
            title=revision.title,
            state=revision.change,
            by=revision.by,
            at=revision.at,
            file="gone" if not now else "same" if now.split() == revision.original.split() else "changed",
            text=await self._text(revision.upload) if revision.upload else revision.text,
            original=now,
            original_then=revision.original,
        )

    async def _text(self, name: str) -> str:
        passages = await self._knowledge.index.passages(name, self._scope)
        return as_markdown([each for each in passages if each.collection == HELP])

    def _signed(self, item_id: str | None) -> dict[str, Any]:
        return {"id": item_id or secrets.token_hex(6), "by": self._scope.user, "at": time.time()}


def _checked(what: str, text: str) -> str:
    if not (text := storable(text).replace("\0", "").strip()):
        raise InputError(f"the {what} is empty; write it out")
    if len(text) > LONGEST[what]:
        raise InputError(f"the {what} is over {LONGEST[what]:,} characters; shorten it")
    return text


def _require_text(what: str, markdown: str) -> None:
    """Or the index would skip it, and shoppers would get neither it nor what it corrects."""
    try:
        has_text = any(each.blocks for each in read(markdown.encode(), f"{what}.md", ReadLimits()))
    except UnreadableFileError:
        has_text = False
    if not has_text:
        raise InputError(f"the {what} has no text that can be read; write it in plain words")


def _struck(given: Struck) -> Struck:
    return Struck(
        sentence=_checked("sentence", given.sentence),
        heading=" ".join(given.heading.split())[: LONGEST["sentence"]],
        instead=given.instead.strip() and _checked("sentence", given.instead),
    )


def _with(taught: Taught, kind: str, *items: Item) -> Taught:
    if len(items) > MOST[kind]:
        raise InputError(f"the list of {kind} is full, at {MOST[kind]:,}; remove one first")
    return taught.model_copy(update={kind: items})


def _without(items: Sequence[T], item_id: str, what: str) -> list[T]:
    if all(each.id != item_id for each in items):
        raise InputError(f"there is no such {what}; it may have been removed meanwhile")
    return [each for each in items if each.id != item_id]


def _namesakes(upload: str, others: Sequence[Original]) -> list[Original]:
    """A web page's address often lacks the suffix that it gets when it is saved."""
    path = PurePosixPath(upload)
    named = [e for e in others if e.file_name == path.name or (is_url(e.name) and e.file_name == path.stem)]
    nested = [each for each in named if "/" in each.place and upload.endswith(f"/{each.place}")]
    return nested or [each for each in named if upload.partition("/")[2] == each.place] or named
