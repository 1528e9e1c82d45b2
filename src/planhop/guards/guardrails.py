"""Hooks on what goes into a run, what it calls and what it shows, and the ready ones."""

from collections.abc import Iterable, Sequence

from planhop.core.errors import PlanhopError, SettingsError, did_you_mean
from planhop.core.scope import Scope
from planhop.core.text import words
from planhop.core.tool import Arguments, Tool
from planhop.guards.personal_data import FINDERS, masked
from planhop.guards.settings import TOPIC_THRESHOLD, GuardSettings, MaskKind
from planhop.memory.nearest import NearestExamples
from planhop.models.encoders import Embedder

# Worded as subjects, like the topics. Worded as questions, they would attract every question.
_EVERYDAY = (
    "the weather forecast",
    "sports results",
    "cooking and recipes",
    "jokes and riddles",
    "poems and stories",
    "films and television",
    "songs and musicians",
    "politics and elections",
    "the news",
    "countries and geography",
    "world history",
    "science and space",
    "maths homework",
    "computer programming",
    "languages and translation",
    "health and medicine",
    "exercise and diet",
    "stock market tips",
    "dating and relationships",
    "holiday destinations",
    "pets and animals",
    "home repairs",
    "cars and driving",
    "gardening and plants",
    "video games",
    "celebrities",
    "religion and philosophy",
    "horoscopes",
    "alarms and smart home devices",
    "general knowledge trivia",
)
_SMALL_TALK_WORDS = 2


class Blocked(PlanhopError):
    """A guardrail said no. The message is shown to the user."""


class Guardrail:
    """A check of your own on what goes in and out. Subclass it, and override the hooks that you need.

    Each hook lets a thing through, perhaps changed, or raises `Blocked`.
    """

    async def on_input(self, text: str, scope: Scope) -> str:
        """Sees a user's message before anything is journalled or run."""
        return text

    async def on_tool_call(self, tool: Tool, arguments: Arguments, scope: Scope) -> None:
        """Sees a call, with its references filled, before it is made."""

    async def on_output(self, text: str, scope: Scope) -> str:
        """Sees each sentence of an answer before it is shown."""
        return text

    def mask(self, text: str) -> str:
        """Hides things in tool results and evidence before they are stored. Keep the text's length."""
        return text


class Guardrails(Guardrail):
    """Runs several in order. Each sees the text that the one before it gave, and the first block ends it."""

    def __init__(self, guardrails: Iterable[Guardrail] = ()) -> None:
        self._guardrails = tuple(guardrails)

    async def on_input(self, text: str, scope: Scope) -> str:
        for guardrail in self._guardrails:
            text = _text_from(guardrail, "on_input", await guardrail.on_input(text, scope))
        return text

    async def on_tool_call(self, tool: Tool, arguments: Arguments, scope: Scope) -> None:
        for guardrail in self._guardrails:
            await guardrail.on_tool_call(tool, arguments, scope)

    async def on_output(self, text: str, scope: Scope) -> str:
        for guardrail in self._guardrails:
            text = _text_from(guardrail, "on_output", await guardrail.on_output(text, scope))
        return text

    def mask(self, text: str) -> str:
        for guardrail in self._guardrails:
            text = _text_from(guardrail, "mask", guardrail.mask(text))
        return text


def _text_from(guardrail: Guardrail, hook: str, returned: object) -> str:
    if not isinstance(returned, str):
        raise SettingsError(
            f"{type(guardrail).__name__}.{hook} returned {type(returned).__name__}; "
            "return the text to let it through, or raise Blocked"
        )
    return returned


class Length(Guardrail):
    def __init__(self, input_characters: int) -> None:
        self._limit = input_characters

    async def on_input(self, text: str, scope: Scope) -> str:
        if len(text) > self._limit:
            raise Blocked(
                f"That message has {len(text):,} characters, and the limit is {self._limit:,}. "
                "Please shorten it."
            )
        return text


class Masking(Guardrail):
    """Hides personal data character for character, so that offsets into a text still hold."""

    def __init__(self, kinds: Iterable[MaskKind] = ("card",)) -> None:
        self._kinds = tuple(kinds)
        for kind in self._kinds:
            if kind not in FINDERS:
                raise SettingsError(f"can't mask {kind!r}; {did_you_mean(kind, FINDERS)}")

    async def on_input(self, text: str, scope: Scope) -> str:
        return self.mask(text)

    async def on_output(self, text: str, scope: Scope) -> str:
        return self.mask(text)

    def mask(self, text: str) -> str:
        return masked(text, self._kinds)


class TopicScope(Guardrail):
    """Refuses a request that is clearly nearer to an everyday subject than to any of `topics`."""

    def __init__(self, topics: Sequence[str], embedder: Embedder, threshold: float = TOPIC_THRESHOLD) -> None:
        if isinstance(topics, str) or not topics:
            raise SettingsError('a topic scope needs a list of topics, such as ["orders and delivery"]')
        self._contrast = TopicContrast(topics, embedder)
        self._threshold = threshold

    async def on_input(self, text: str, scope: Scope) -> str:
        if await self._contrast.lead(text) < self._threshold:
            raise Blocked("That is outside what I can help with here.")
        return text


def guardrails_from(settings: GuardSettings, embedder: Embedder) -> list[Guardrail]:
    """In this order, a long message is refused unread, and the embedder sees only masked text."""
    guardrails: list[Guardrail] = [Length(settings.input_characters)]
    if settings.mask:
        guardrails.append(Masking(settings.mask))
    if settings.topics:
        guardrails.append(TopicScope(settings.topics, embedder, settings.topic_threshold))
    return guardrails


class TopicContrast:
    """Embedders differ in what they call similar: for some, any two texts score 0.7. So a request's
    similarity to the topics is only ever set against its similarity to everyday subjects.
    """

    def __init__(self, topics: Sequence[str], embedder: Embedder) -> None:
        subjects = [*topics, *_EVERYDAY]
        self._topics = len(topics)
        self._index = NearestExamples(embedder, [(text, number) for number, text in enumerate(subjects)])

    async def lead(self, text: str) -> float:
        """From -1 to 1: how far the best topic is ahead of the best everyday subject, as a share of the
        distance from the nearest subject to the farthest.
        """
        if text.isascii() and len(words(text)) <= _SMALL_TALK_WORDS:  # "hello", "yes please"
            return 1.0
        ranked = await self._index.nearest(text, len(self._index))
        topic = next(similarity for number, similarity in ranked if number < self._topics)
        everyday = next(similarity for number, similarity in ranked if number >= self._topics)
        return (topic - everyday) / max(ranked[0][1] - ranked[-1][1], 1e-6)
