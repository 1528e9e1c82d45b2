"""Reads what a conversation needs to know from a run's events."""

from collections.abc import Iterator, Sequence

from planhop.conversations.records import Deed, Entry, Miss, Rating, Reply
from planhop.core import events as e
from planhop.core.answer import Request
from planhop.core.tool import Arguments
from planhop.core.values import as_text
from planhop.engine.state import RunState

_LONGEST = 2000
_SOUGHT = ("query", "question", "request", "product")
_FILTERS = ("color", "size", "include", "exclude", "min_price", "max_price")


def reply_of(events: Sequence[e.Event], state: RunState, *, has_draft: bool) -> Reply:
    started, answer = state.root.started, state.answer
    ratings: list[Rating] = [
        "" if each.good is None else "good" if each.good else "bad"
        for each in events
        if isinstance(each, e.Rated)
    ]
    resumed = [each.at for each in events if isinstance(each, e.RunResumed) and not each.worker]
    for_staff = is_for_staff(state)
    decided = [each for request, each in state.decisions.values() if request.kind == "write"]
    return Reply(
        run_id=started.run_id,
        at=started.at,
        asked=max([started.at, *resumed]),
        events=len(events),
        status=answer.status if answer else "running",
        request=started.question[:_LONGEST],
        answer=(state.said_before + answer.answer)[:_LONGEST] if answer else "",
        agents=answer.agents if answer else (),
        seconds=round(state.seconds, 3),
        tokens=state.usage.input_tokens + state.usage.output_tokens,
        rating=ratings[-1] if ratings else "",
        # A refusal with no agent is a guardrail's, which no correction would change.
        unanswered=answer is not None
        and (
            answer.status in ("not_found", "failed") or (answer.status == "refused" and bool(answer.agents))
        ),
        misses=tuple(dict.fromkeys(_misses(state))),
        confirmed=not for_staff
        and any(each.approved for each in decided)
        and any(write.result == "done" for write in state.writes.values()),
        for_staff=for_staff,
        waits_for="approval" if for_staff and writes_waiting(state) else "draft" if has_draft else "",
    )


def is_for_staff(state: RunState) -> bool:
    return bool(state.root.started.draft or (state.answer and state.answer.draft))


def writes_waiting(state: RunState) -> list[Request]:
    """As they were shown, which may be in the customer's language."""
    return [each for each in state.answer.requests if each.kind == "write"] if state.answer else []


def entries_in(events: Sequence[e.Event], state: RunState) -> Iterator[Entry]:
    def entry(event: e.Event, kind: Deed, by: str, text: str) -> Entry:
        key = f"{event.run_id}:{event.sequence}"
        return Entry(key=key, at=event.at, kind=kind, by=by, text=text, run_id=event.run_id)

    for event in events:
        if isinstance(event, e.Sent):
            yield entry(event, "sent", event.by, event.text)
        elif isinstance(event, e.WriteEnded) and event.result == "done":
            if state.writes[event.key].started.tool == "open_ticket":
                yield entry(event, "ticket", "", str(event.outcome.value))
        elif isinstance(event, e.Decided) and event.by:
            request, _ = state.decisions[event.request]
            as_it_was: Deed = "approved" if event.arguments == request.arguments else "edited"
            if request.kind == "write":
                yield entry(event, as_it_was if event.approved else "declined", event.by, str(request))


def _misses(state: RunState) -> Iterator[Miss]:
    for name, record in state.root.steps.items():
        task = state.tasks.get((name,))
        if task is None:
            continue
        empty = [each.arguments or {} for each in task.steps.values() if each.status == "not_found"]
        for arguments in empty or [{}] * (record.status == "not_found"):
            yield Miss(agent=task.started.agent, query=(_sought(arguments) or task.question)[:_LONGEST])
        # What the reply owned up to, although each search found something.
        for unknown in () if empty else record.outcome.missed:
            yield Miss(agent=task.started.agent, query=unknown[:_LONGEST])


def _sought(arguments: Arguments) -> str:
    """A search by kind is told with its filters, since the kind alone may well be sold."""
    if "kind" not in arguments:
        return next((text for key in _SOUGHT if isinstance(text := arguments.get(key), str) and text), "")
    filters = (
        f"{key.replace('_', ' ')}: {as_text(arguments[key])}" for key in _FILTERS if arguments.get(key)
    )
    return ", ".join([as_text(arguments["kind"]), *filters])
