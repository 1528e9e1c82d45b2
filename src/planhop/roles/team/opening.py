"""Drafts the first message of staff to a customer who has asked for a person."""

import re
from collections.abc import Sequence
from contextlib import suppress

from planhop.core.errors import ModelError
from planhop.core.transcript import HistoryMessage
from planhop.core.usage import Meter
from planhop.models.asking import ask_text
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.briefing import conversation


async def opening(model: ChatModel, history: Sequence[HistoryMessage], customer: str, voice: str) -> str:
    """A small model would make promises, so it is not asked. Nor is a figure kept that the chat lacks."""
    chat = conversation(history, 20, 600)
    if model.capable and history:
        asked = "\n\n".join(
            filter(None, [voice and f"Voice: {voice}", customer and f"Customer: {customer}", chat])
        )
        prompt = Prompt((*prompts.load("staff_opening"), Message("user", asked)), max_tokens=400, stable=1)
        with suppress(ModelError):
            reply = await ask_text(model, prompt, Meter())
            invented = set(re.findall(r"\d+", reply.text)) - set(re.findall(r"\d+", asked))
            if reply.text.strip() and not (invented or reply.truncated):
                return reply.text.strip()
    hello = " ".join(["Hello", *customer.split()[:1]])
    return f"{hello}, thank you for waiting. I have read your conversation, and will help you from here."
