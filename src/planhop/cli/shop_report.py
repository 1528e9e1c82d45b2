"""`shop report`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from planhop.cli import options
from planhop.cli.session import Session
from planhop.cli.terminal import Stream, one_line

if TYPE_CHECKING:
    from planhop.conversations.report import ReplyTimes, Share, ShopReport, Wording

_SHOWN, _WORDINGS_SHOWN = 15, 5


def report(
    session: Session,
    days: Annotated[
        int | None, typer.Option(metavar="N", help="Cover this many days, with today.  [default: 30]")
    ] = None,
    first: Annotated[
        datetime | None,
        typer.Option("--from", metavar="DAY", formats=["%Y-%m-%d"], help="The first day, as 2026-03-01."),
    ] = None,
    last: Annotated[
        datetime | None,
        typer.Option("--to", metavar="DAY", formats=["%Y-%m-%d"], help="The last day.  [default: today]"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show how conversations came out, and what the assistant could not answer."""
    from planhop.cli.footer import footer

    first_day, last_day = (each.date() if each else None for each in (first, last))
    with footer(session.terminal, "Counting"):
        made = session.wait(session.app.shop.report(days=days, first_day=first_day, last_day=last_day))
    out = session.terminal.out
    if as_json:
        out.json(made.model_dump(mode="json"))
        return
    out.say((f"{made.first_day} to {made.last_day}", "bold"), (f" ({made.time_zone})\n", "dim"))
    if made.conversations or made.tokens or made.carts or made.unanswered:
        _tell(out, made)
    else:
        out.say("There were no conversations in these days.")
        asking = session.command("ask", "QUESTION")
        session.terminal.note(f"Look further back with --days, or try the shop with `{asking}`.")


def _tell(out: Stream, made: "ShopReport") -> None:
    def measure(key: str, name: str, value: str) -> None:
        out.say((f"{name}: ", "bold"), value)
        out.say((made.definitions[key], "dim"), indent=2)

    ratings = made.ratings
    rated = f"{ratings.good:,} helpful, {ratings.bad:,} not ({ratings.share_good or 0:.0%} helpful)"
    measure("conversations", "Conversations", f"{made.conversations:,}")
    measure("resolved", "Resolved", _share(made.resolved))
    measure("handed_over", "Handed over", _share(made.handed_over))
    measure("ended_unanswered", "Unanswered", _share(made.ended_unanswered))
    measure("no_outcome", "No outcome", _share(made.no_outcome))
    measure("ratings", "Ratings", "none" if ratings.share_good is None else rated)
    measure("assistant_seconds", "The assistant's reply time", _times(made.assistant_seconds))
    measure("staff_seconds", "Staff's reply time", _times(made.staff_seconds))
    measure("tokens", "Tokens", f"{made.tokens:,}")
    measure("carts", "Carts", f"{made.carts:,}")
    out.say()
    questions = sum(each.count for each in made.unanswered)
    measure("unanswered", "Unanswered questions", f"{questions:,}{' or more' * made.unanswered_cut}")
    for group in made.unanswered[:_SHOWN]:
        out.labelled(f"{group.count:>5}  ", one_line(group.question, 200))
        for each in group.questions[:_WORDINGS_SHOWN] if len(group.questions) > 1 else ():
            out.say((_quoted(each), "dim"), indent=9)
    _rest(out, len(made.unanswered))
    out.say()
    measure("empty_searches", "Searches that found nothing", f"{made.empty_search_count:,}")
    for search in made.empty_searches[:_SHOWN]:
        out.labelled(f"{search.count:>5}  ", one_line(search.text, 200), (f"  {search.agent}", "dim"))
    _rest(out, len(made.empty_searches))


def _rest(out: Stream, count: int) -> None:
    if count > _SHOWN:
        out.say((f"and {count - _SHOWN:,} more, which --json lists", "dim"), indent=7)


def _quoted(wording: "Wording") -> str:
    return f"{one_line(wording.text, 200)} ({wording.count})"


def _share(share: "Share") -> str:
    return f"{share.count:,}" + ("" if share.share is None else f" ({share.share:.0%})")


def _times(times: "ReplyTimes") -> str:
    if times.median is None or times.p90 is None:
        return "no replies"
    return f"median {_span(times.median)}, 9 in 10 within {_span(times.p90)} ({times.count:,} timed)"


def _span(seconds: float) -> str:
    amount, unit = (
        (seconds, "s") if seconds < 90 else (seconds / 60, "min") if seconds < 5400 else (seconds / 3600, "h")
    )
    return f"{amount:.{int(amount < 10)}f} {unit}"
