"""Puts what code has worded into the user's language, and into the team's voice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from planhop.core.answer import Request
from planhop.core.errors import ModelError, OutOfBudgetError
from planhop.core.text import words
from planhop.core.usage import Meter
from planhop.models.asking import ask_text
from planhop.models.chat import ChatModel, Message, Prompt, estimate_tokens
from planhop.roles import prompts
from planhop.roles.briefing import language_name
from planhop.roles.sources import defused

_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]*\w|https?://[^\s()]*[^\s().,]")
_FIGURE = re.compile(r"\d+(?:[.,\u00a0\u202f]\d+)*")
_LINE = re.compile(r"^(\d+)\. +(.+)$", re.MULTILINE)
_NAME = re.compile(r"\b[A-Z]\w*")
_MESSAGE_CHARACTERS = 600


def figures_in(text: str) -> set[str]:
    """Its links and numbers, whichever way a language groups the digits."""
    numbers = (re.sub(r"[.,]00$|\D", "", each) for each in _FIGURE.findall(_ADDRESS.sub(" ", text)))
    return {*_ADDRESS.findall(text), *numbers}


@dataclass(frozen=True)
class Rewording:
    """A line whose figures come back changed is said as it was, and so are all if the model fails."""

    model: ChatModel
    voice: str = ""
    guidance: str = ""

    async def lines(self, lines: Sequence[str], language: str, meter: Meter, message: str = "") -> list[str]:
        """Given the `message` that they answer, a capable model also gives them the voice."""
        name, voice = language_name(language), self.voice if message and self.model.capable else ""
        if not (lines and (name or voice)):
            return [*lines]
        numbered = "\n".join(f"{n}. {' '.join(line.split())}" for n, line in enumerate(lines, 1))
        manner = f"They answer this message: {message[:_MESSAGE_CHARACTERS]}\nVoice: {voice}\n" * bool(voice)
        asking = Message("user", defused(f"{manner}{numbered}\nInto {name or 'English'}."))
        taught = prompts.load("team_reword")
        grammar = "root ::= " + ' "\\n" '.join(f'"{n}. " [^\\n]+' for n in range(1, len(lines) + 1))
        prompt = Prompt((*taught, asking), 100 + 3 * estimate_tokens(numbered), len(taught), grammar=grammar)
        try:
            reply = await ask_text(self.model, prompt, meter)
        except (ModelError, OutOfBudgetError):
            return [*lines]
        worded = {} if reply.truncated else dict(_LINE.findall(reply.text))
        pairs = ((line, worded.get(str(n), line).strip()) for n, line in enumerate(lines, 1))
        return [new if figures_in(new) == figures_in(old) else old for old, new in pairs]

    async def advice(self, message: str, meter: Meter) -> str:
        """What the guidance has for a user who got no answer. A small model would repeat all of it."""
        if not (self.guidance and self.model.capable):
            return ""
        asking = Message("user", defused(f"{self.guidance}\n\nMessage: {message[:_MESSAGE_CHARACTERS]}"))
        try:
            reply = await ask_text(self.model, Prompt((*prompts.load("team_advice"), asking), 300, 1), meter)
        except (ModelError, OutOfBudgetError):
            return ""
        is_none = reply.truncated or words(reply.text)[:1] == ["none"]
        return "" if is_none or figures_in(reply.text) - figures_in(self.guidance) else reply.text.strip()

    async def request(self, request: Request, language: str, meter: Meter) -> Request:
        """Only translated. What is agreed to keeps its names too, and a choice stays what a button sends."""
        details = request.details
        text, *rest = await self.lines([request.text, *details, *details.values()], language, meter)
        labels, values = rest[: len(details)], rest[len(details) :]
        kept = [
            new if all(name in new for name in _NAME.findall(old)) else old
            for old, new in zip(details.values(), values, strict=True)
        ]
        names = labels if len({*labels}) == len(details) else details
        return request.model_copy(update={"text": text, "details": dict(zip(names, kept, strict=True))})
