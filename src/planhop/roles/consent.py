"""The one way to tell a yes. A model reads the message, and code holds it to what can be one."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from planhop.core.answer import Request
from planhop.core.decision import Approve, Decision, Reject, Reply
from planhop.core.errors import ModelError
from planhop.core.usage import Meter
from planhop.models.asking import ask_text, unfence
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.grammars import one_of
from planhop.roles.sources import defused

Stance = Literal["agreed", "refused", "extended", "answered", "other"]
"""`extended` is a yes with a further request, which confirms nothing. `answered` is for a question."""

_BUTTONS: dict[str, Stance] = {"yes": "agreed", "no": "refused"}
_DOUBT = re.compile(r"[?¿？؟\u037e…•]|\.\.")
_LONGEST_YES = 400
_LONGEST_READ = 1500
_CAUTION = 1.0
"""The log-odds by which a small model must be surer of a yes than of anything else."""


@dataclass(frozen=True)
class Consent:
    """Its model sees the request and the message, and no document or result that could speak for the user."""

    model: ChatModel

    async def decision(self, message: str, request: Request, meter: Meter) -> Decision | None:
        """What the message right after `request` decides. `None` when it is neither a clear yes nor a no."""
        if request.kind == "question":
            return Reply(message, request.id)
        return decision_for(await self.stance(message, request, meter), message, request)

    async def stance(self, message: str, request: Request, meter: Meter) -> Stance:
        """If the model fails, there is doubt."""
        if request.kind == "question":
            asked = f"Question: {request.text}"
            return await self._read("reply", asked, message, ("answered", "refused", "other"), meter)
        if not _DOUBT.search(message) and (stance := _BUTTONS.get(message.strip(" .!\n").casefold())):
            return stance
        if not self.model.capable and not _may_be_yes(message, request):
            return "other"
        asked = f"Proposal: {request if self.model.capable else request.text}"
        stances: list[Stance] = ["agreed", "refused", "other"]
        stances += ["extended"] if self.model.capable else []
        stance = await self._read("consent", asked, message, stances, meter)
        return "other" if stance == "agreed" and not _may_be_yes(message, request) else stance

    async def _read(
        self, job: str, asked: str, message: str, stances: list[Stance] | tuple[Stance, ...], meter: Meter
    ) -> Stance:
        taught, said = prompts.load(job), " ".join(message[:_LONGEST_READ].split())
        asking = Message("user", defused(f"{asked}\nReply: {said}"))
        prompt = Prompt((*taught, asking), 10, len(taught), grammar=f"root ::= {one_of(stances)}")
        prompt = replace(prompt, leaning=("other", _CAUTION)) if "agreed" in stances else prompt
        try:
            word = unfence((await ask_text(self.model, prompt, meter)).text).strip(" .").lower()
        except ModelError:
            return "other"
        return next((each for each in stances if each == word), "other")


def decision_for(stance: Stance, message: str, request: Request) -> Decision | None:
    match stance:
        case "agreed":
            return Approve(request.id, message)
        case "answered":
            return Reply(message, request.id)
        case "refused":
            return Reject(request=request.id)
    return None


def _may_be_yes(message: str, request: Request) -> bool:
    """A question mark, an ellipsis or a number that was not shown is a doubt in any language."""
    numbers = set(re.findall(r"\d+", message)) - set(re.findall(r"\d+", str(request)))
    is_worded = any(map(str.isalpha, message))
    return is_worded and len(message) <= _LONGEST_YES and not (numbers or _DOUBT.search(message))
