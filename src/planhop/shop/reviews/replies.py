"""A public reply has four parts: an acknowledgement, the policy, how to reach us, and the sign-off.

No order, customer or memory is read. Where nobody reads a reply before it is posted, no model that words any
of it has seen the post, so there is nothing private for it to repeat and nothing to steer it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from planhop.core.errors import ModelError, OutOfBudgetError
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, Tool, ToolContext
from planhop.core.usage import Meter
from planhop.models.asking import ask_json
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.sources import defused
from planhop.roles.team.agent import Writer
from planhop.roles.team.rewording import Rewording
from planhop.shop.reviews.checks import is_courtesy, is_prose, repeats_a_name
from planhop.shop.reviews.posts import read_message
from planhop.shop.settings import ReplySettings
from planhop.tools.function import tool

Mood = Literal["glad", "mixed", "unhappy", "asking", "other"]

_SMALL_POST = 1200
_ACKNOWLEDGEMENT = """\
acknowledgement: the opening of the shop's public reply, in the post's language: one to three short \
sentences on its own points, that thank them or say that we are glad or sorry. Offer nothing, and say \
nothing that we or they will or can do. Use no name, number, link, emoji or detail of an order. The policy, \
and how to reach staff, are added after your words."""

DRAFT_REPLY = "draft_reply"
MODEL_SECONDS = 240.0
"""After this long, the reply is made of what there is."""

_OPENINGS: dict[Mood, str] = {
    "glad": "Thank you for your kind {}! We're so glad that you are pleased.",
    "mixed": "Thank you for your honest {}. We're sorry that not everything was right.",
    "unhappy": "Thank you for your {}. We're sorry that you were disappointed.",
    "asking": "Thanks for asking!",
    "other": "Thank you for your {}.",
}
_BEFORE_POLICY = "From our help pages:"
_OF_AN_ORDER = "We don't discuss orders in public, so please contact us"
_OF_THE_REST = "To talk it over, please contact us"
_OFFERED = 3
_LONGEST_POLICY = 400


class Reading(BaseModel):
    language: str = Field(pattern=r"^[a-z]{2,3}$")
    mood: Mood
    own_order: bool
    needs_staff: bool
    policy: int


class WordedReading(Reading):
    acknowledgement: str


def by_stars(stars: int | None) -> Reading:
    """All that is known of a post that no model has read."""
    is_good = (stars or 0) >= 4
    return Reading(language="en", mood="other", own_order=False, needs_staff=not is_good, policy=0)


async def read(post: str, policies: Sequence[Evidence], model: ChatModel, meter: Meter) -> Reading:
    taught = prompts.load("public_read")
    material = _material(post if model.capable else post[:_SMALL_POST], policies)
    return await ask_json(model, Prompt((*taught, material), 80, len(taught)), Reading, meter)


async def read_and_word(
    post: str, policies: Sequence[Evidence], writer: Writer, meter: Meter
) -> WordedReading:
    system = f"{prompts.load('public_read')[0].text}\n{_ACKNOWLEDGEMENT}\n\n{await writer.manner(post)}"
    prompt = Prompt((Message("system", system.strip()), _material(post, policies)), 500)
    return await ask_json(writer.model, prompt, WordedReading, meter)


def _material(post: str, policies: Sequence[Evidence]) -> Message:
    """Each on one line, so that no part of a post can pass for a policy."""
    lines = [*(f"Policy {number}: {each.text}" for number, each in enumerate(policies, 1)), f"Post: {post}"]
    return Message("user", defused("\n".join(" ".join(line.split()) for line in lines)))


@dataclass(frozen=True)
class Replies:
    noun: str
    """What is replied to: "review" or "comment"."""
    settings: ReplySettings
    shop_name: str
    voice: str
    goes_unread: Callable[[ToolContext], Awaitable[bool]]
    """Whether this reply will be posted without approval."""

    def tools(self, writer: Writer) -> list[Tool]:
        async def draft_reply(message: str, context: ToolContext) -> Outcome:
            """Words a reply that anyone may read."""
            return await self._reply(message, writer, context)

        return [tool(draft_reply, timeout=MODEL_SECONDS + 30)]

    async def _reply(self, message: str, writer: Writer, context: ToolContext) -> Outcome:
        model, meter, (text, stars) = writer.model, context.meter, read_message(message)
        # A section is quoted whole or not at all, so that no promise loses its conditions.
        offered = [each for each in context.retrieved if len(each.text) <= _LONGEST_POLICY][:_OFFERED]
        writes_freely = model.capable and not await self.goes_unread(context)
        reading, own = by_stars(stars), ""
        worded: dict[str, str] = {}
        with suppress(ModelError, OutOfBudgetError, TimeoutError):
            async with asyncio.timeout(MODEL_SECONDS):
                if writes_freely:
                    reading = first = await read_and_word(message, offered, writer, meter)
                    said = " ".join(first.acknowledgement.split())
                    if not repeats_a_name(said, text, self.shop_name) and await self._passes(
                        said, model, meter
                    ):
                        own = said
                else:
                    reading = await read(message, offered, model, meter)
                opening, *others = self._fixed(reading, stars, offered)
                lines = [*filter(None, others if own else [opening, *others])]
                rewording = Rewording(model, "" if writes_freely else self.voice)
                worded = await self._reworded(lines, reading.language, rewording, meter)
        opening, before_policy, before_contact = self._fixed(reading, stars, offered)
        parts = [own or worded.get(opening, opening)]
        if policy := _policy(reading, offered):
            parts.append(f"{worded.get(before_policy, before_policy)} “{' '.join(policy.text.split())}”")
        if before_contact:
            reworded = worded.get(before_contact, "").rstrip(" .:。：")
            parts.append(f"{f'{reworded}:' if reworded else before_contact} {self.settings.contact}.")
        reply = [Statement(part) for part in parts]
        if self.settings.sign_off:
            reply.append(Statement(self.settings.sign_off, (), "paragraph"))
        return Outcome(value=" ".join(parts), reply=tuple(reply), evidence=(policy,) if policy else ())

    def _fixed(
        self, reading: Reading, stars: int | None, offered: Sequence[Evidence]
    ) -> tuple[str, str, str]:
        """The opening, and the words before the policy and before the contact, where the reply has those."""
        mood = "unhappy" if stars and stars <= 2 else reading.mood
        policy = _policy(reading, offered)
        needs_staff = reading.needs_staff or mood == "unhappy" or (mood == "asking" and not policy)
        return (
            _OPENINGS[mood].format(self.noun),
            _BEFORE_POLICY if policy else "",
            _OF_AN_ORDER if reading.own_order else _OF_THE_REST if needs_staff else "",
        )

    async def _reworded(
        self, lines: Sequence[str], language: str, rewording: Rewording, meter: Meter
    ) -> dict[str, str]:
        """Those that have changed, or none of them unless all pass."""
        texts = await rewording.lines(lines, language, meter, f"(a customer's {self.noun})")
        changed = {old: new for old, new in zip(lines, texts, strict=True) if new != old}
        passes = changed and await self._passes(" ".join(changed.values()), rewording.model, meter)
        return changed if passes else {}

    async def _passes(self, text: str, model: ChatModel, meter: Meter) -> bool:
        return is_prose(text, self.shop_name) and await is_courtesy(text, model, meter)


def _policy(reading: Reading, offered: Sequence[Evidence]) -> Evidence | None:
    return dict(enumerate(offered, 1)).get(reading.policy)
