"""`ask`, `chat`, `plan`, `resume` and `verify`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from planhop.cli import options
from planhop.cli.saving import Out, require_savable, save_answer
from planhop.cli.session import Session

if TYPE_CHECKING:
    from planhop.app.awaitables import RunCall
    from planhop.core.usage import Budget

_Question = Annotated[str | None, typer.Argument(metavar="QUESTION", help="The question, in quotes.")]
Docs = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATH",
        help="Index this, and answer from it alone. Repeatable. It stays in the store: "
        "with --user and no --collection, as private to that user.",
    ),
]
_Strategy = Annotated[
    str | None, typer.Option(metavar="NAME", help="plan, rewoo, reflect, react or oneshot.")
]
_Conversation = Annotated[str | None, typer.Option(metavar="ID", help="Go on with this conversation.")]
_Token = Annotated[
    str | None,
    typer.Option("--token", metavar="TOKEN", help="Sign in as a shop's customer; see `planhop shop token`."),
]
_ApprovePlan = Annotated[
    bool, typer.Option("--approve-plan", help="Wait for approval before a plan, or a change to it, runs.")
]
_MaxSteps = Annotated[int | None, typer.Option(min=1, metavar="N", help="Overrules run.budget.steps.")]
_MaxTokens = Annotated[int | None, typer.Option(min=1, metavar="N", help="Overrules run.budget.tokens.")]
_MaxSeconds = Annotated[float | None, typer.Option(metavar="N", help="Overrules run.budget.seconds.")]


def ask(
    session: Session,
    question: _Question = None,
    docs: Docs = None,
    collections: options.Collections = None,
    where: options.Where = None,
    plan_file: Annotated[
        str | None, typer.Option("--plan", metavar="FILE", help="Run this plan, saved from `planhop plan`.")
    ] = None,
    strategy: _Strategy = None,
    model: options.Model = None,
    conversation: _Conversation = None,
    history_file: Annotated[
        str | None,
        typer.Option(
            "--history",
            metavar="FILE",
            help="The messages so far: JSON Lines, or a JSON array, with role (user or assistant) and "
            "content.",
        ),
    ] = None,
    token: _Token = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give the message straight to this agent of the team.")
    ] = None,
    approve_plan: _ApprovePlan = False,
    max_steps: _MaxSteps = None,
    max_tokens: _MaxTokens = None,
    max_seconds: _MaxSeconds = None,
    out: Out = None,
    batch: options.Batch = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question, with sources."""
    options.one_or_batch("question", question, batch)
    if batch is not None and plan_file is not None:
        raise typer.BadParameter("a plan is for one question; leave out --plan or --batch")
    if batch is not None and history_file is not None:
        raise typer.BadParameter('leave out --history, and give each row of the batch its own "history"')
    if batch is not None and token is not None and conversation is None:
        raise typer.BadParameter("a token signs in one conversation; name it with --conversation")
    if batch is not None and out is not None:
        raise typer.BadParameter("--out saves one answer; leave out --out or --batch")
    require_savable(out)
    from planhop.cli.inputs import Rows, plan_text, read_history, read_text
    from planhop.cli.running import Runs
    from planhop.core.plan_parse import parse_plan

    rows = None if batch is None else Rows.read(batch, ("question", "history"))
    history = () if history_file is None else read_history(history_file)
    given = None if plan_file is None else parse_plan(plan_text(read_text(plan_file)))
    budget = _budget(session, max_steps, max_tokens, max_seconds)
    if token is not None:
        conversation = _signed_in(session, conversation, token)
    start: Callable[..., RunCall] = partial(
        session.app.ask,
        plan=given,
        agent=agent,
        conversation=conversation,
        budget=budget,
        approve_plan=approve_plan or None,
        **prepared(session, strategy, docs, collections, where),
    )
    runs = Runs(session, as_json=as_json or rows is not None)
    if rows:
        rows.each(
            session,
            lambda text, past: runs.unattended(start(text, history=past or None)).model_dump(mode="json"),
        )
    else:
        save_answer(session, runs.attend(start(question or "", history=history or None)), out)


def chat(
    session: Session,
    docs: Docs = None,
    collections: options.Collections = None,
    where: options.Where = None,
    strategy: _Strategy = None,
    model: options.Model = None,
    conversation: _Conversation = None,
    token: _Token = None,
    approve_plan: _ApprovePlan = False,
    max_steps: _MaxSteps = None,
    max_tokens: _MaxTokens = None,
    max_seconds: _MaxSeconds = None,
) -> None:
    """Keep a conversation, one message a line."""
    from planhop.cli.running import Runs

    conversation = _signed_in(session, conversation, token)
    start: Callable[[str], RunCall] = partial(
        session.app.ask,
        conversation=conversation,
        budget=_budget(session, max_steps, max_tokens, max_seconds),
        approve_plan=approve_plan or None,
        **prepared(session, strategy, docs, collections, where),
    )
    Runs(session, chatting=True).converse(start, conversation)


def plan(
    session: Session,
    question: _Question = None,
    model: options.Model = None,
    batch: options.Batch = None,
    as_json: options.Json = False,
) -> None:
    """Print a question's plan without running it.

    Save it, edit it, and run it with `planhop ask QUESTION --plan FILE`.
    """
    options.one_or_batch("question", question, batch)
    from planhop.cli.footer import footer
    from planhop.cli.inputs import Rows
    from planhop.core.plan import plan_as_json

    rows = None if batch is None else Rows.read(batch)
    session.require_store(unless_tools=True)
    if rows:
        rows.each(session, lambda text: plan_as_json(session.wait(session.app.plan(text))))
        return
    with footer(session.terminal, "Planning"):
        made = session.wait(session.app.plan(question or ""))
    if as_json:
        session.terminal.out.json(plan_as_json(made))
    else:
        session.terminal.out.verbatim(str(made))


def resume(
    session: Session,
    run: options.RunId,
    approve: Annotated[bool, typer.Option("--approve", help="Approve the plan or the write.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Reject the plan, write or question.")] = False,
    reply: Annotated[str | None, typer.Option(metavar="TEXT", help="Answer the run's question.")] = None,
    edit: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Approve with a change: a plan, or a write's arguments in JSON."),
    ] = None,
    request: Annotated[
        str | None, typer.Option(metavar="ID", help="Which request is meant, when several are open.")
    ] = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Go on with a run that is waiting, interrupted or failed."""
    choices = approve + reject + (reply is not None) + (edit is not None)
    if choices > 1 or (request and not choices):
        raise typer.BadParameter("give one of --approve, --reject, --reply and --edit")
    from planhop.cli.inputs import read_text
    from planhop.cli.running import Runs
    from planhop.core.decision import Approve, Decision, Edit, Reject, Reply

    decision: Decision | None = None
    if approve or reject:
        decision = Approve(request) if approve else Reject(request=request)
    elif reply is not None:
        decision = Reply(reply, request)
    elif edit is not None:
        decision = Edit(read_text(edit), request)
    session.require_store()
    Runs(session, as_json=as_json).resume(run, decision)


def verify(
    session: Session,
    batch: Annotated[str, typer.Option(metavar="FILE", help="JSON Lines with source and response.")],
) -> None:
    """Find what a response says that its source does not."""
    from planhop.cli.inputs import Rows

    def unsupported(source: str, response: str) -> dict[str, Any]:
        return {"unsupported": session.wait(session.app.verify(source, response))}

    Rows.read(batch, ("source", "response")).each(session, unsupported)


def _signed_in(session: Session, conversation: str | None, token: str | None) -> str:
    """The conversation, or a new one, bound to the token's customer if there is a token."""
    import secrets

    conversation = conversation or secrets.token_hex(4)
    if token is not None:
        session.wait(session.app.shop.sign_in(conversation, token))
    return conversation


def _budget(
    session: Session, steps: int | None, tokens: int | None, seconds: float | None
) -> "Budget | None":
    if seconds is not None and not 0 < seconds < float("inf"):
        raise typer.BadParameter("give a number above 0", param_hint="--max-seconds")
    given = {"steps": steps, "tokens": tokens, "seconds": seconds}
    caps = {name: cap for name, cap in given.items() if cap}
    return session.settings.run.budget.model_copy(update=caps) if caps else None


def prepared(
    session: Session,
    strategy: str | None,
    docs: list[str] | None,
    collections: list[str] | None,
    where: list[str] | None,
) -> dict[str, Any]:
    """The strategy and the documents to read. Mistakes are found before anything is indexed."""
    from planhop.cli.indexing import add_and_confine
    from planhop.engine.strategies import strategy_named

    within = options.within(collections, where)
    if strategy is not None:
        strategy_named(strategy)
    if docs:
        return {"strategy": strategy, "within": add_and_confine(session, docs, within)}
    session.require_store(unless_tools=True)
    return {"strategy": strategy, "within": within}
