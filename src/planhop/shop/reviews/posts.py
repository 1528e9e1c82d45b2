"""A review or a comment, and the sites that they are on."""

import re
from datetime import datetime
from typing import Literal, Protocol, runtime_checkable

from pydantic import field_validator

from planhop.core.record import Record
from planhop.engine.guarding import storable
from planhop.guards.personal_data import FINDERS, masked

SiteName = Literal["trustpilot", "feefo", "instagram"]
REVIEW_RESPONSE, COMMENT_RESPONSE = "review_response", "comment_response"

_LONGEST = 4000
_NAMES = {
    "trustpilot": "Trustpilot review",
    "feefo": "Feefo review (copy the reply to Feefo yourself)",
    "instagram": "Instagram comment",
}
_HEADING = re.compile(rf"(?:{'|'.join(map(re.escape, _NAMES.values()))}|^)(?:(?:, |^)([1-5]) of 5 stars)?: ?")


class Post(Record):
    site: SiteName
    id: str
    author: str
    """An id. Names are never taken in."""
    text: str
    stars: int | None = None

    @field_validator("text", mode="before")
    @classmethod
    def _without_personal_data(cls, text: str) -> str:
        """Masked before it is cut, since half a card number would pass the mask."""
        return masked(storable(text[: 2 * _LONGEST]), FINDERS)[:_LONGEST].strip()

    @property
    def conversation(self) -> str:
        return f"{self.site}:{self.id}"

    @property
    def user(self) -> str:
        return f"{self.site}:{self.author}"

    @property
    def agent(self) -> str:
        return COMMENT_RESPONSE if self.site == "instagram" else REVIEW_RESPONSE

    @property
    def message(self) -> str:
        """As its agent and staff read it."""
        stars = f", {self.stars} of 5 stars" if self.stars else ""
        return f"{_NAMES[self.site]}{stars}: {self.text}"


def read_message(message: str) -> tuple[str, int | None]:
    """The text and the stars in a `Post.message`, or in a review that someone has pasted."""
    heading = _HEADING.match(message)
    if heading is None:
        return message, None
    return message[heading.end() :], int(heading[1]) if heading[1] else None


def titled(title: str | None, text: str | None) -> str:
    """Sites make a title of the first words where the reviewer gives none."""
    title, text = (title or "").strip(), (text or "").strip()
    return text if text.lower().startswith(title.rstrip(".…").lower()) else f"{title}\n{text}"


@runtime_checkable
class ReviewSite(Protocol):
    async def reviews(self, since: datetime) -> list[Post]: ...


@runtime_checkable
class TakesReplies(Protocol):
    async def reply(self, post_id: str, text: str) -> None: ...

    async def our_reply(self, post_id: str, text: str) -> str | None:
        """What the shop has replied there, if anything. `text` is what it may have."""
