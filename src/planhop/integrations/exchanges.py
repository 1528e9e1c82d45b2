"""What a message means after the ones before it, where a protocol has messages and nothing else."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from planhop.app.api import Planhop
from planhop.core.decision import Decision
from planhop.core.errors import InputError
from planhop.core.transcript import History
from planhop.engine.state import RunState


@dataclass(frozen=True)
class Exchange:
    """A message and its reply, as the caller remembers them."""

    question: str
    answer: str
    run_id: str = ""
    """The run that gave the reply, if it was one of ours."""
    request: str = ""
    """What the reply waited for."""


@dataclass(frozen=True)
class Move:
    """The message either goes on with the run `resumes`, or is asked in `conversation`."""

    conversation: str
    history: History
    resumes: str = ""
    decision: Decision | None = None


def new_conversation() -> str:
    return secrets.token_hex(8)


async def next_move(app: Planhop, earlier: Sequence[Exchange], message: str) -> Move:
    """A message can decide only the request that the reply just before it has shown."""
    history = _history(earlier)
    last = next((each for each in reversed(earlier) if each.run_id), None)
    state = await _state_of(app, last.run_id) if last else None
    if last is None or state is None or not (conversation := state.root.started.conversation):
        return Move(new_conversation(), history)
    shown = last.request if last is earlier[-1] else ""
    if await _repeats_a_decision(app, message, shown, state):
        return Move(conversation, history, last.run_id)
    if state.root.started.team:
        # `ask` takes a message as the answer to whatever a team's conversation last waited for.
        (latest,) = await app.runs(limit=1, conversation=conversation)
        seen = latest.run_id == last.run_id and shown == next(iter(state.requests), None)
        return Move(conversation if seen or latest.status != "waiting" else new_conversation(), history)
    if shown in state.requests and (decision := await app.decision_in(message, state.requests[shown])):
        return Move(conversation, history, last.run_id, decision)
    if state.answer and any(request.kind == "write" for request in state.requests.values()):
        await app.cancel(last.run_id)  # anything but a yes withdraws it
    return Move(conversation, history)


async def _state_of(app: Planhop, run_id: str) -> RunState | None:
    try:
        return RunState.of(await app.events(run_id))
    except InputError:
        return None  # erased, or another's


async def _repeats_a_decision(app: Planhop, message: str, shown: str, state: RunState) -> bool:
    """As a client does that tries again. It is told how the run stands, and decides nothing anew."""
    if shown not in state.decisions:
        return False
    request, decided = state.decisions[shown]
    if message == decided.text or request.kind == "question":
        return message == decided.text
    return bool(await app.decision_in(message, request))


def _history(earlier: Sequence[Exchange]) -> History:
    said = (pair for each in earlier for pair in (("user", each.question), ("assistant", each.answer)))
    return tuple({"role": role, "content": text} for role, text in said if text.strip())
