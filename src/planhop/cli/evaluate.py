"""`eval`."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from planhop.cli.screen import Screen, Stream, counted, one_line
from planhop.cli.session import Session
from planhop.core.errors import InputError

if TYPE_CHECKING:
    from planhop.config import BrandSettings, Settings
    from planhop.core.events import Event
    from planhop.evaluation.questions import Question
    from planhop.evaluation.runner import Runner

_Brand = TypeVar("_Brand", bound="BrandSettings")


def evaluate(
    session: Session,
    file: Annotated[str, typer.Argument(metavar="FILE", help="JSON Lines with id, question and answers.")],
    strategies: Annotated[
        list[str] | None, typer.Option("--strategy", metavar="NAME", help="A strategy to score. Repeatable.")
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="NAME", help="A chat model to score. Repeatable.")
    ] = None,
    first: Annotated[int | None, typer.Option(min=0, metavar="N", help="Ask only the first N.")] = None,
    docs: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Index this, and answer from it alone. Repeatable."),
    ] = None,
    without_gold: Annotated[
        bool, typer.Option("--without-gold", help="Also ask each question with its support left out.")
    ] = False,
    learn: Annotated[bool, typer.Option("--learn", help="Let later questions reuse earlier plans.")] = False,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The results' folder.  [default: planhop-eval/NAME]")
    ] = None,
) -> None:
    """Score strategies and models on a file of questions.

    Run it again with the same --out to go on after a stop, or to add columns or questions.
    """
    from planhop.app import Planhop
    from planhop.cli.files import read_text
    from planhop.engine.strategies import strategy_named
    from planhop.evaluation.contender import StrategyContender, digest
    from planhop.evaluation.questions import parse_questions

    for option, values in (("--model", models or []), ("--out", [] if out is None else [out])):
        if not all(value.strip() for value in values):
            raise InputError(f"{option} is empty; give it a value, or leave it out")
    strategies = list(dict.fromkeys(strategies or [session.settings.run.strategy]))
    for strategy in strategies:
        strategy_named(strategy)
    questions = parse_questions(read_text(file), file)
    folder = Path(out).expanduser() if out else Path("planhop-eval", Path(file).stem)
    runner = _runner(session, folder, questions, docs)
    session.after_interrupt = "run the same command again, and it goes on from here"
    failures, here = 0, {"store": session.store, "temporal": None}  # a worker has its own model
    for model in dict.fromkeys(models or [""]):
        settings = _settings(session.settings, model, learn=learn)
        app = (session.build or Planhop)(None, config=dict(settings) | here, model=model or None)
        try:
            for strategy in strategies:
                name = ", ".join(filter(None, [strategy, _without_secrets(model), "learning" * learn]))
                user = app.for_user(f"eval-{digest([str(folder.resolve()), name])}", brand=session.brand)
                contender = StrategyContender(name, user, strategy, settings, _narrate)
                failures += session.wait(runner.measure(contender, first=first, without_gold=without_gold))
        finally:
            session.wait(app.close())
    report(session.screen, folder, file, questions)
    if failures:
        session.fail(f"{counted(failures, 'run')} failed; the same command tries again")


def report(screen: Screen, folder: Path, file: str, questions: Sequence["Question"]) -> None:
    """Writes the folder's report, and prints its table."""
    from planhop.evaluation.figures import interval, shown
    from planhop.evaluation.metrics import METRICS
    from planhop.evaluation.report import write_report

    columns = write_report(folder, Path(file).name, questions).columns
    if not columns:
        raise InputError(f"{folder} has no results for these questions; ask some, with --first 1 or more")
    headings = ["", *(column.name for column in columns)]
    rows = [["questions", *(f"{len(column.questions):,}" for column in columns)]]
    for metric in METRICS:
        if any(figures := [column.metrics.get(metric.key) for column in columns]):
            cells = (f"{shown(metric, f.mean)} ({interval(metric, f)})" if f else "" for f in figures)
            rows.append([metric.label, *(cell.removesuffix(" ()") for cell in cells)])
    screen.out.table(headings, rows if screen.out.is_terminal else [headings, *rows])
    screen.note(f"Wrote {folder / 'report.html'} and {folder / 'results.json'}")


def _runner(session: Session, folder: Path, questions: list["Question"], docs: list[str] | None) -> "Runner":
    from planhop.cli.indexing import add_and_confine
    from planhop.evaluation.runner import Runner
    from planhop.knowledge.within import EVERYTHING

    within = add_and_confine(session, docs, EVERYTHING) if docs else EVERYTHING
    session.require_store(unless_tools=True)
    documents = session.wait(session.app.documents())
    runner = Runner(folder, questions, documents, lambda line: session.screen.note(one_line(line)), within)
    if unknown := runner.unknown_support():
        count = counted(len(unknown), "name")
        warning = f"no document matches {count} in `support`, such as {unknown[0]!r}; see `planhop list`"
        session.screen.err.say(("Warning: ", "yellow"), one_line(warning))
    return runner


def _settings(settings: "Settings", model: str, *, learn: bool) -> "Settings":
    """Nobody is there to approve a plan, and a test question must never send a write."""
    run = {"learn": learn, "approve_plan": False, "preapproved": ()}
    models = settings.models.model_copy(update={"default": model} if model else {})
    brands = {name: _without_writes(brand) for name, brand in settings.brands.items()}
    changes = {"run": settings.run.model_copy(update=run), "models": models, "brands": brands}
    return _without_writes(settings).model_copy(update=changes)


def _without_writes(brand: _Brand) -> _Brand:
    """Tickets and leads need no approval, so they are kept in the store, and go with the column's user."""
    agents = {name: each.model_copy(update={"preapproved": ()}) for name, each in brand.team.agents.items()}
    if shop := brand.shop:
        support = shop.support.model_copy(update={"zendesk": None, "chatwoot": None})
        leads = shop.leads and shop.leads.model_copy(update={"hubspot": None, "klaviyo": None})
        shop = shop.model_copy(update={"support": support, "leads": leads})
    return brand.model_copy(update={"team": brand.team.model_copy(update={"agents": agents}), "shop": shop})


def _without_secrets(model: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|\?[^#]*", "", model)


def _narrate(events: Sequence["Event"]) -> str:
    """As `planhop show` prints it."""
    from planhop.cli.trace import Trace

    text = io.StringIO()
    Trace(Stream(text)).tell(events)
    return text.getvalue()
