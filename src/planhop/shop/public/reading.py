"""A model reads a post into typed fields. A capable one may also word the acknowledgement."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from planhop.core.evidence import Evidence
from planhop.core.usage import Meter
from planhop.models.asking import ask_json
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.sources import defused
from planhop.roles.team.agent import Writer

Mood = Literal["glad", "mixed", "unhappy", "asking", "other"]

_SMALL_POST = 1200
_ACKNOWLEDGEMENT = """\
acknowledgement: the opening of the shop's public reply, in the post's language: one to three short \
sentences on its own points, that thank them or say that we are glad or sorry. Offer nothing, and say \
nothing that we or they will or can do. Use no name, number, link, emoji or detail of an order. The policy, \
and how to reach staff, are added after your words."""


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
    asking = _material(post if model.capable else post[:_SMALL_POST], policies)
    return await ask_json(model, Prompt((*taught, asking), 80, len(taught)), Reading, meter)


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
