"""`eval`."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from planhop.cli.session import Session
from planhop.cli.terminal import Stream, Terminal, counted, one_line
from planhop.core.errors import InputError

if TYPE_CHECKING:
    from planhop.app.settings import BrandSettings, Settings
    from planhop.core.events import Event
    from planhop.evaluation.judge import Judge
    from planhop.evaluation.questions import Question
    from planhop.evaluation.runner import Runner
    from planhop.models.library import Models

_Brand = TypeVar("_Brand", bound="BrandSettings")


def evaluate(
    session: Session,
    file: Annotated[str, typer.Argument(metavar="FILE", help="JSON Lines with id, question and answers.")],
    strategies: Annotated[
        list[str] | None,
        typer.Option("--strategy", metavar="NAME", help="A strategy to score with each model. Repeatable."),
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="NAME", help="A chat model to score. Repeatable.")
    ] = None,
    first: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Ask only the first N questions. With 0, only write the report again."
        ),
    ] = None,
    per_type: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Ask only the first N of each type; --first then counts among those."
        ),
    ] = None,
    judge_model: Annotated[
        str | None, typer.Option("--judge", metavar="NAME", help="A chat model that grades written answers.")
    ] = None,
    jobs: Annotated[
        int, typer.Option(min=1, max=64, metavar="N", help="Ask N questions at once. Above 1, none is timed.")
    ] = 1,
    docs: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Index this, and answer from it alone. Repeatable."),
    ] = None,
    without_gold: Annotated[
        bool,
        typer.Option(
            "--without-gold",
            help="Also ask each question without its support documents, when it should be turned away.",
        ),
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The results' folder.  [default: planhop-eval/NAME]")
    ] = None,
) -> None:
    """Score strategies and models on a file of questions.

    Run it again with the same --out to go on after a stop, or to add columns, questions or a judge.
    """
    from planhop.app.api import Internals, Planhop, with_scope
    from planhop.cli.inputs import read_text
    from planhop.engine.strategies import strategy_named
    from planhop.evaluation.judge import JOBS, Judge
    from planhop.evaluation.questions import parse_questions
    from planhop.evaluation.systems import StrategySystem, digest
    from planhop.models.library import Models

    for option, value in (*(("--model", m) for m in models or ()), ("--out", out), ("--judge", judge_model)):
        if value is not None and not value.strip():
            raise InputError(f"{option} is empty; give it a value, or leave it out")
    strategies = list(dict.fromkeys(strategies or [session.settings.run.strategy]))
    for strategy in strategies:
        strategy_named(strategy)
    questions = parse_questions(read_text(file), file)
    folder = Path(out).expanduser() if out else Path("planhop-eval", Path(file).stem)
    session.after_interrupt = "run the same command again, and it goes on from here"

    def measure(runner: "Runner", model: str) -> int:
        settings = _settings(session.settings, model)
        here = {"store": session.store, "temporal": None}  # a worker has its own model
        app = (session.build or Planhop)(None, config=dict(settings) | here, model=model or None)
        asker, failures = Internals.of(session.app).scope, 0
        try:
            for strategy in strategies:
                name = ", ".join(filter(None, [strategy, without_secrets(model)]))
                user = f"eval-{digest([str(folder.resolve()), name])}"
                scopes = (asker.model_copy(update={"user": f"{user}-{job}"}) for job in range(jobs))
                users = [with_scope(app, scope) for scope in scopes]
                system = StrategySystem(name, users, strategy, settings, _narrate)
                work = runner.measure(system, first=first, per_type=per_type, without_gold=without_gold)
                failures += session.wait(work)
        finally:
            session.wait(app.close())
        return failures

    judges, judge, failures = Models(session.settings.models), None, 0
    if judge_model:  # a mistake in its name is found before anything is asked
        judge = Judge(without_secrets(judge_model), judges.chat("reviewer", judge_model), folder)
    if first != 0:
        runner = _runner(session, folder, questions, docs, jobs=jobs, judged=judge is not None)
        failures = sum(measure(runner, model) for model in dict.fromkeys(models or [""]))
    if judge:
        _grade(session, judge, judges, folder, questions, max(jobs, JOBS))
    report(session.terminal, folder, file, questions, judge)
    if failures:
        session.fail(f"{counted(failures, 'run')} failed; the same command tries again")


def report(
    terminal: Terminal, folder: Path, file: str, questions: Sequence["Question"], judge: "Judge | None" = None
) -> None:
    """Writes the folder's report, and prints its tables."""
    from planhop.evaluation.metrics import METRICS
    from planhop.evaluation.report import write_report
    from planhop.evaluation.summary import COUNT_HEADINGS, count_rows, interval, shown

    columns = write_report(folder, Path(file).name, questions, judge).columns
    if not columns:
        raise InputError(f"{folder} has no results for these questions; ask some, with --first 1 or more")
    headings = ["", *(column.name for column in columns)]
    rows = [["questions", *(f"{len(column.questions):,}" for column in columns)]]
    for metric in METRICS:
        if any(figures := [column.metrics.get(metric.key) for column in columns]):
            cells = (f"{shown(metric, f.mean)} ({interval(metric, f)})" if f else "" for f in figures)
            rows.append([metric.label, *(cell.removesuffix(" ()") for cell in cells)])
    print_table(terminal, headings, rows)
    terminal.out.say()
    counts = [[c.name, *row] for c in columns for row in count_rows(c.outcomes, c.outcomes_by_type)]
    print_table(terminal, ["", *COUNT_HEADINGS], counts)
    terminal.note(f"Wrote {folder / 'report.html'} and {folder / 'results.json'}")


def print_table(terminal: Terminal, headings: list[str], rows: list[list[str]]) -> None:
    """With its headings, also when piped."""
    terminal.out.table(headings, rows if terminal.out.is_tty else [headings, *rows])


def _grade(
    session: Session, judge: "Judge", models: "Models", folder: Path, questions: list["Question"], jobs: int
) -> None:
    """Every column in the folder, so that all are graded alike."""
    import asyncio

    from planhop.evaluation.columns import read_columns
    from planhop.evaluation.outcomes import to_be_judged

    left = judge.lacking(to_be_judged(questions, read_columns(folder, questions)))
    session.terminal.note(one_line(f"{judge.name}: {counted(len(left), 'answer')} to grade"))

    async def grade() -> list[str]:
        try:
            return await judge.grade(left, jobs)
        finally:
            await models.close()

    if faults := asyncio.run(grade()):
        count = counted(len(faults), "answer")
        session.fail(f"{count} went ungraded ({faults[0]}); the same command tries again")


def _runner(
    session: Session,
    folder: Path,
    questions: list["Question"],
    docs: list[str] | None,
    *,
    jobs: int,
    judged: bool,
) -> "Runner":
    from planhop.app.api import Internals
    from planhop.cli.indexing import add_and_confine
    from planhop.evaluation.runner import Runner
    from planhop.knowledge.within import EVERYTHING

    within = add_and_confine(session, docs, EVERYTHING, wait=True) if docs else EVERYTHING
    session.require_store(unless_tools=True)
    documents = session.wait(session.app.documents())
    note = session.terminal.note
    internals = Internals.of(session.app)
    sources = session.wait(internals.components.knowledge.sources(internals.scope))
    runner = Runner(
        folder,
        questions,
        documents,
        lambda line: note(one_line(line)),
        within,
        jobs=jobs,
        judged=judged,
        sources=sources,
    )
    if unknown := runner.unknown_support():
        count = counted(len(unknown), "name")
        warning = f"no document matches {count} in `support`, such as {unknown[0]!r}; see `planhop list`"
        session.terminal.err.say(("Warning: ", "yellow"), one_line(warning))
    return runner


def _settings(settings: "Settings", model: str) -> "Settings":
    """Nobody is there to approve a plan, and a test question must never send a write."""
    run = {"learn": False, "approve_plan": False, "preapproved": ()}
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


def without_secrets(model: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|\?[^#]*", "", model)


def _narrate(events: Sequence["Event"]) -> str:
    """As `planhop show` prints it."""
    from planhop.cli.trace import Trace

    text = io.StringIO()
    Trace(Stream(text)).tell(events)
    return text.getvalue()
