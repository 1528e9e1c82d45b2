"""The one way to tell a yes. Teams, the protocols and the shop's leads all go by it."""

import re

from planhop.core.answer import Request
from planhop.core.decision import Approve, Decision, Reject, Reply

NOT_CONFIRMED = (
    "I have changed nothing, as that takes a clear yes. If you want it after all, please ask me again."
)

_YES = re.compile(
    r"(?:(?:y|yes|yeah|yep|yup|sure|absolutely|definitely|of course|i agree|i consent|confirm|confirmed"
    r"|i confirm|correct|go ahead|do it|proceed|that's (?:right|correct|fine)|sounds good) )+"
)
_NO = re.compile(
    r"(?:(?:n|no|nope|decline|don't|do not|stop|never ?mind|forget it|leave it|keep it|not now) )+"
)
_SAYS_NOTHING = re.compile(r"\b(?:please|thanks|thank you|ok|okay) ")  # "ok" may only mean that it was read
_LONGEST = 100


def is_yes(message: str) -> bool:
    """The whole message must be one. A condition, a question mark, an ellipsis or an emoji is a doubt."""
    return len(message) <= _LONGEST and ".." not in message and bool(_YES.fullmatch(_bare(message)))


def decision_in(message: str, request: Request) -> Decision | None:
    """What the message right after `request` decides. `None` when it is neither a clear yes nor a no."""
    if request.kind == "question":
        return Reply(message, request.id)
    if is_yes(message):
        return Approve(request.id)
    is_no = len(message) <= _LONGEST and _NO.fullmatch(_bare(message))
    return Reject(request=request.id) if is_no else None


def _bare(message: str) -> str:
    said = re.sub(r"[.,!]", " ", message.lower().replace("’", "'")).split()
    return _SAYS_NOTHING.sub("", "".join(f"{word} " for word in said))
