"""Where a conversation stands, and how it came out: a fold of its replies and entries."""

from collections.abc import Sequence

from planhop.conversations.records import Conversation, Deed, Entry, Reply, Result, State
from planhop.core.text import stem
from planhop.knowledge.terms import indexed_terms
from planhop.roles.team.agent import HUMAN_TRANSFER

_OPENING = 200
_LONGEST_WORD = 40
_TEXTS_INDEXED = 200
CLOSINGS: tuple[Deed, ...] = ("closed", "resolved")


def settled(was: Conversation, replies: Sequence[Reply], entries: Sequence[Entry]) -> Conversation:
    """Both are oldest first."""

    def last(*kinds: Deed) -> float:
        return max((each.at for each in entries if each.kind in kinds), default=0.0)

    asked = max((each.asked for each in replies), default=0.0)
    closed, answered = last(*CLOSINGS), last("message", "sent")
    let_go = max(closed, last("handed_back"))
    taken = last("taken_over") > let_go
    reopened = last("reopened", "undelivered")
    # No ticket is opened until they say how to reach them, which they may never do.
    transfers = [each.at for each in replies if HUMAN_TRANSFER in each.agents]
    wants_person = max(transfers, default=0.0) > max(answered, let_go, last("ticket"))
    state: State = ""
    if waits := {each.waits_for for each in replies} - {""}:
        state = "approval" if "approval" in waits else "draft"
    elif was.ticket and last("ticket") >= max(answered, let_go):
        state = "ticket"
    elif (
        wants_person
        or reopened > max(answered, let_go)
        or any(each.for_staff and each.asked > max(answered, let_go) for each in replies)
    ):
        state = "reply"
    elif taken or was.ticket:
        state = "taken"
    elif closed > asked and closed == let_go:
        state = "closed"

    rating = next((each.rating for each in reversed(replies) if each.rating), "")
    handed_over = bool(was.ticket or last("ticket", "taken_over"))
    ended = [each for each in replies if each.status != "running"]
    outcome: Result = "left"
    if last("resolved") > max(asked, reopened):
        outcome = "resolved"
    elif handed_over:
        outcome = "handed_over"
    elif ended and ended[-1].unanswered and answered < ended[-1].at:
        outcome = "unanswered"
    elif rating == "good" or (not rating and any(each.confirmed for each in replies)):
        outcome = "resolved"

    updated = max([was.started, asked, *(each.at for each in entries)])
    changes = {
        "opening": " ".join(replies[0].request.split())[:_OPENING] if replies else "",
        "started": min([was.started, *(each.at for each in replies)]),
        "updated": updated,
        "asked": asked,
        "state": state,
        "since": was.since if queue_of(state) == queue_of(was.state) else updated,
        "taken": taken,
        "assignee": next((each.text for each in reversed(entries) if each.kind == "assigned"), ""),
        "handed_over": handed_over,
        "outcome": outcome,
        "rating": rating,
        "agents": tuple(dict.fromkeys(agent for each in replies for agent in each.agents)),
        "replies": len(replies),
    }
    return was.model_copy(update=changes)


def queue_of(state: State) -> str:
    return "open" if state not in ("", "closed") else state


def words_of(conversation: Conversation, replies: Sequence[Reply], entries: Sequence[Entry]) -> set[str]:
    """All that it can be found by. A filter is a word too, with a colon that no typed word has."""
    texts = [
        conversation.customer,
        conversation.contact,
        conversation.user.partition(":")[2][:6],
        *(text for each in replies[-_TEXTS_INDEXED:] for text in (each.request, each.answer)),
        *(each.text for each in entries[-_TEXTS_INDEXED:]),
    ]
    filters = [f"outcome:{conversation.outcome}", f"rating:{conversation.rating or 'none'}"]
    return {*words_in(" ".join(texts)), *filters, *(f"agent:{each}" for each in conversation.agents)}


def words_in(text: str) -> set[str]:
    return {stem(each[:_LONGEST_WORD]) for each in indexed_terms(text).split()}
