"""`--out`, for an answer or a report."""

from typing import TYPE_CHECKING, Annotated

import typer

from planhop.cli.session import Session

if TYPE_CHECKING:
    from planhop.core.answer import Answer

Out = Annotated[str | None, typer.Option(metavar="FILE", help="Save it as .md or .docx, with its sources.")]


def require_savable(out: str | None) -> None:
    from planhop.core.answer import Answer
    from planhop.export.files import savable

    if out is not None:
        savable(out, Answer)


def save_answer(session: Session, answer: "Answer", out: str | None) -> None:
    if out is None:
        return
    if answer.status in ("waiting", "failed"):
        later = session.command("show", answer.run_id, "--out", out, with_model=False)
        session.terminal.note(f"Nothing is saved yet. Once the run has finished: {later}")
    else:
        save_run(session, answer.run_id, out)


def save_run(session: Session, run_id: str, out: str) -> None:
    """Its title is the question as it was stored, so a guardrail's masking holds for that too."""
    from planhop.core.errors import InputError
    from planhop.engine.state import RunState
    from planhop.export.files import save

    state = RunState.of(session.wait(session.app.events(run_id)))
    if not (state.finished and state.answer):
        raise InputError(f"run {run_id} has no answer to save yet; finish it with `planhop resume`")
    save(state.answer, out, title=state.root.started.question)
    session.terminal.note(f"Saved {out}")
