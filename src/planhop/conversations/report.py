"""The shop's report: its shape, and what each measure means."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate

from planhop.conversations.gaps import MOST_READ
from planhop.conversations.records import Miss
from planhop.conversations.tallies import buckets_of
from planhop.core.errors import InputError
from planhop.core.record import Record

USUAL_DAYS, MOST_DAYS = 30, 366

DEFINITIONS = {
    "conversations": "Chats that began in the period. A single question is one. Public replies are not.",
    "resolved": "Staff marked it resolved. Or it was neither handed over nor unanswered, and the shopper "
    "rated it helpful, or gave no rating and confirmed a change that was made.",
    "handed_over": "It got a ticket or staff took it over, and they have not marked it resolved.",
    "ended_unanswered": "Its last reply found nothing, failed or declined.",
    "no_outcome": "Any other: it is still going, or the shopper left. Leaving is not resolving.",
    "ratings": "Each conversation's last rating. The share is of those that have one.",
    "assistant_seconds": "How long the assistant worked on a request, less any wait for the shopper.",
    "staff_seconds": "From a ticket, or a message that waits for staff, to their next message, "
    "nights and weekends included.",
    "tokens": "What the chat models read and wrote for the period's replies.",
    "carts": "Conversations in which the shopper added a product to the cart from the chat. "
    "It need not have been bought.",
    "unanswered": "Questions that the assistant turned away, failed on, or found nothing for in whole or in "
    "part, grouped by likeness. Small talk is left out, and so is what you have since taught an answer to. "
    f"The latest {MOST_READ} are read.",
    "empty_searches": "Searches of the products or the help pages that found nothing. "
    f"Those of the latest {MOST_READ} such replies are listed.",
}


class Share(Record):
    count: int
    share: float | None
    """From 0 to 1, or `None` if there was nothing to count."""


class Ratings(Record):
    good: int
    bad: int
    share_good: float | None


class ReplyTimes(Record):
    count: int
    median: float | None
    p90: float | None
    """Nine in ten were no slower. Like the median, it is right to within a tenth."""


class Wording(Record):
    text: str
    count: int
    run_ids: tuple[str, ...]
    """The latest first."""


class QuestionGroup(Record):
    question: str
    """The most typical of them."""
    count: int
    questions: tuple[Wording, ...]


class EmptySearch(Wording):
    agent: str


class ReportDay(Record):
    day: date
    conversations: int
    resolved: int
    handed_over: int
    carts: int
    tokens: int


class ShopReport(Record):
    """How the shop's assistant did from `first_day` to `last_day`. `definitions` explains each measure."""

    first_day: date
    last_day: date
    time_zone: str
    conversations: int
    resolved: Share
    handed_over: Share
    ended_unanswered: Share
    no_outcome: Share
    ratings: Ratings
    assistant_seconds: ReplyTimes
    staff_seconds: ReplyTimes
    tokens: int
    carts: int
    unanswered: tuple[QuestionGroup, ...]
    """The largest group first."""
    unanswered_cut: bool
    """There may be earlier ones than were read."""
    empty_search_count: int
    empty_searches: tuple[EmptySearch, ...]
    days: tuple[ReportDay, ...]
    definitions: dict[str, str] = DEFINITIONS


def period(today: date, days: int | None, first: date | None, last: date | None) -> tuple[date, date]:
    if days is not None and first:
        raise InputError("give a number of days or a first day, not both")
    last = last or today
    if first and first > last:
        raise InputError(f"the period would begin on {first}, after it ends on {last}; swap them")
    length = (last - first).days + 1 if first else USUAL_DAYS if days is None else days
    if not 1 <= length <= MOST_DAYS:
        raise InputError(f"a report covers 1 to {MOST_DAYS} days, and this would be {length:,}")
    if not 1972 <= last.year <= 9000:
        raise InputError(f"there can be no conversations around {last}; check the year")
    return last - timedelta(length - 1), last


def report_of(
    tallies: Mapping[str, Counter[str]],
    carts: Mapping[date, int],
    misses: Sequence[tuple[str, Miss]],
    unanswered: Sequence[QuestionGroup],
    *,
    cut: bool,
    time_zone: str,
) -> ShopReport:
    """`carts` has every day of the period, in order."""
    total: Counter[str] = Counter()
    for each in tallies.values():
        total.update(each)
    conversations, good, bad = _conversations(total), total["rating:good"], total["rating:bad"]

    def share(outcome: str) -> Share:
        return Share(count=total[f"outcome:{outcome}"], share=_of(total[f"outcome:{outcome}"], conversations))

    searches = [
        EmptySearch(agent=agent, **dict(each))
        for agent in dict.fromkeys(miss.agent for _, miss in misses)
        for each in wordings([(run_id, miss.query) for run_id, miss in misses if miss.agent == agent])
    ]
    return ShopReport(
        first_day=min(carts),
        last_day=max(carts),
        time_zone=time_zone,
        conversations=conversations,
        resolved=share("resolved"),
        handed_over=share("handed_over"),
        ended_unanswered=share("unanswered"),
        no_outcome=share("left"),
        ratings=Ratings(good=good, bad=bad, share_good=_of(good, good + bad)),
        assistant_seconds=_times(buckets_of(total, "assistant")),
        staff_seconds=_times(buckets_of(total, "staff")),
        tokens=total["tokens"],
        carts=sum(carts.values()),
        unanswered=tuple(unanswered),
        unanswered_cut=cut,
        empty_search_count=total["misses"],
        empty_searches=tuple(sorted(searches, key=lambda each: -each.count)),
        days=tuple(_day(day, tallies.get(str(day), Counter()), count) for day, count in carts.items()),
    )


def wordings(said: Sequence[tuple[str, str]]) -> list[Wording]:
    """Of runs and their texts. Those that differ only in case and spacing are one. The commonest first."""
    same: dict[str, list[tuple[str, str]]] = {}
    for run_id, text in said:
        same.setdefault(" ".join(text.casefold().split()), []).append((run_id, text))
    return [
        Wording(text=some[0][1], count=len(some), run_ids=tuple(run_id for run_id, _ in some))
        for some in sorted(same.values(), key=len, reverse=True)
    ]


def _day(day: date, counts: Counter[str], carts: int) -> ReportDay:
    return ReportDay(
        day=day,
        conversations=_conversations(counts),
        resolved=counts["outcome:resolved"],
        handed_over=counts["outcome:handed_over"],
        carts=carts,
        tokens=counts["tokens"],
    )


def _conversations(counts: Counter[str]) -> int:
    return sum(count for measure, count in counts.items() if measure.startswith("outcome:"))


def _of(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _times(buckets: Sequence[tuple[float, int]]) -> ReplyTimes:
    reached = [*accumulate(count for _, count in buckets)]
    count = reached[-1] if reached else 0

    def at(percent: int) -> float | None:
        rank = math.ceil(count * percent / 100)
        return next((round(s, 3) for (s, _), n in zip(buckets, reached, strict=True) if n >= rank), None)

    return ReplyTimes(count=count, median=at(50), p90=at(90))
