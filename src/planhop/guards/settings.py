"""The `[guards]` table."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, StringConstraints

from planhop.core.record import Record

MaskKind = Literal["card", "iban", "email", "phone", "ssn", "api_key"]
TOPIC_THRESHOLD = -0.2


class GuardSettings(Record):
    """The built-in guardrails."""

    mask: tuple[MaskKind, ...] = ("card",)
    """What is hidden in messages, tool results, evidence and answers. `[]` hides nothing."""
    input_characters: PositiveInt = 8000
    """A longer message is refused."""
    topics: tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...] = ()
    """Subjects, in a few words each. When there are any, requests on other subjects are refused."""
    topic_threshold: Annotated[float, Field(ge=-1, le=1)] = TOPIC_THRESHOLD
    """How close to `topics` a request must be. Higher is stricter; the default leans towards letting it
    through.
    """
