"""`Planhop.teaching`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from planhop.app.awaitables import Background, call
from planhop.core.errors import InputError
from planhop.core.events import Event, RunEnded, RunStarted, StepEnded, StepStarted
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.guards.personal_data import FINDERS, masked
from planhop.shop.checks.replies import exchanges_in
from planhop.shop.teaching.store import Guidance, Struck, TaughtAnswer
from planhop.shop.teaching.teaching import LONGEST, HelpPage, OpenPage, Overlap, Teaching

if TYPE_CHECKING:
    from planhop.app.api import Internals


class Quoted(Record):
    document: str
    title: str
    location: str
    quote: str


class ToCorrect(Record):
    """A reply of the shop's, with what it rested on."""

    run_id: str
    message: str
    question: str
    """The message as it can stand alone, with personal data masked."""
    reply: str
    cited: tuple[Quoted, ...]


async def owner_of(run_id: str, app: Internals) -> Scope:
    """What a colleague asked for themselves is theirs alone."""
    journal = app.components.journal
    if (owner := await journal.owner(run_id)) and owner.brand == app.scope.brand:
        started = (await journal.events(owner, run_id))[0]
        is_internal = isinstance(started, RunStarted) and started.internal
        is_listed = await app.components.conversations.of_run(owner.brand, run_id)
        if owner.user == app.scope.user or is_listed or not (is_internal or owner.granted):
            return owner
    raise InputError(f"there is no reply {run_id!r} in this shop; it may have been erased or pruned")


def _question_in(events: Sequence[Event]) -> str:
    """Where the message alone will not do: the part of it that got no answer, or a follow-up spelled out."""
    ends = [each for each in events if isinstance(each, StepEnded) and not each.path]
    follows_on = any(each.type == "understood" and each.history for each in events)
    read = [each.arguments.get("question") for each in events if isinstance(each, StepStarted) and follows_on]
    return str(next(filter(None, [*(part for each in ends for part in each.outcome.missed), *read]), ""))


class TeachingCalls:
    """What a shop's owner teaches it. It is the brand's, and holds from the next message on."""

    def __init__(self, app: Internals, background: Background) -> None:
        app.teams.shop(app.scope.brand)  # refuses a brand that has none
        self._app, self._background = app, background
        self._teaching = Teaching(app.components.knowledge, app.scope)

    @call
    async def answer(
        self,
        question: str,
        answer: str,
        *,
        corrects: Sequence[Struck] | None = None,
        run_id: str | None = None,
        replaces: str | None = None,
    ) -> TaughtAnswer:
        """Teaches the answer to a question, or edits the one whose id is `replaces`.

        Shoppers no longer get the sentences that it `corrects`. By default, those are the likely `overlaps`.
        `run_id` is the reply that the question came from, so that it is erased with that shopper.
        """
        asked_by = (await owner_of(run_id, self._app)).user if run_id else ""
        return await (await self._open()).answer(
            question, answer, corrects=corrects, replaces=replaces, asked_by=asked_by
        )

    @call
    async def overlaps(self, question: str, answer: str = "") -> list[Overlap]:
        """The sentences of the help pages that an answer to this question may correct, best first."""
        return await (await self._open()).overlaps(question, answer)

    @call
    async def answers(self) -> list[TaughtAnswer]:
        """Lists the answers that were taught, oldest first."""
        return [*(await self._teaching.taught()).answers]

    @call
    async def guide(self, text: str, *, replaces: str | None = None) -> Guidance:
        """Adds guidance in plain words, or edits the one whose id is `replaces`. It allows nothing new."""
        return await self._teaching.guide(text, replaces=replaces)

    @call
    async def guidance(self) -> list[Guidance]:
        """Lists the guidance, oldest first."""
        return [*(await self._teaching.taught()).guidance]

    @call
    async def remove(self, item_id: str) -> None:
        """Removes an answer or a piece of guidance."""
        await self._teaching.remove(item_id)

    @call
    async def pages(self) -> list[HelpPage]:
        """Lists the help pages, those that were changed first."""
        return await (await self._open()).pages()

    @call
    async def page(self, name: str) -> OpenPage:
        """Gives a help page with its text. Its name may be its path below the help folder."""
        return await (await self._open()).page(name)

    @call
    async def edit_page(self, name: str, text: str, *, seen: float | None = None) -> None:
        """Gives shoppers this Markdown in place of a help page. Its file stays as it is.

        With `seen`, the page's `at` when you read it, a change made since then is not overwritten.
        """
        await (await self._open()).edit_page(name, text, seen=seen)

    @call
    async def remove_page(self, name: str) -> None:
        """Keeps a help page from shoppers, however often its file is added again."""
        await (await self._open()).remove_page(name)

    @call
    async def restore_page(self, name: str) -> None:
        """Drops an edit, a removal or the upload in a page's place, so that its file counts again."""
        await (await self._open()).restore_page(name)

    @call
    async def to_correct(self, run_id: str) -> ToCorrect:
        """Gives the question, reply and cited pages of any shopper's run."""
        events = await self._app.components.journal.events(await owner_of(run_id, self._app), run_id)
        started, ended = events[0], [each.answer for each in events if isinstance(each, RunEnded)]
        assert isinstance(started, RunStarted)
        question = _question_in(events) or started.question
        pages = {each.document for answer in ended for each in answer.evidence if each.passage_id}
        cited = (each for answer in ended for each in answer.citations if each.document in pages)
        return ToCorrect(
            run_id=run_id,
            message=started.question,
            question=masked(question, FINDERS)[: LONGEST["question"]],
            reply="\n\n".join(each.reply.text for _, each in exchanges_in(events)),
            cited=tuple(
                dict.fromkeys(Quoted(**each.model_dump(include={*Quoted.model_fields})) for each in cited)
            ),
        )

    async def _open(self) -> Teaching:
        """The pages that the settings name are indexed at first use."""
        await self._app.teams.open(self._app.scope.brand)
        return self._teaching
