import io
import re
import sys

import pytest

from planhop.cli.run_view import showing_run
from planhop.cli.terminal import Terminal
from planhop.core import events as e
from planhop.core.answer import Answer
from planhop.core.plan_parse import parse_plan
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.draft import Draft, Table


class Tty(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def watch(monkeypatch):
    """What stays on a terminal after these events. A dumb one is not sent the lines that are redrawn."""

    def lines(*events):
        terminal = Tty()
        with monkeypatch.context() as patch:
            patch.setenv("TERM", "dumb")
            patch.setattr(sys, "stderr", terminal)
            with showing_run(Terminal(), ()) as apply:
                for event in (e.RunStarted(question="Why?"), *events):
                    apply(event)
        return [" ".join(line.split()) for line in terminal.getvalue().splitlines()]

    return lines


def ended(status, text):
    return e.RunEnded(answer=Answer(run_id="r1", status=status, answer=text))


def test_a_replan_keeps_the_first_plan_in_sight(watch):
    shown = watch(
        e.PlanMade(plan=parse_plan("E1 = Who [/bold] built it?"), source="model"),
        e.StepEnded(step="E1", status="not_found", outcome=Outcome(found=False)),
        e.Reviewed(verdict="replan", reason="other words", plan=parse_plan("E1 = Who made it?")),
        e.StepEnded(step="E1", status="done", outcome=Outcome(value="Ada\x1b[2J")),
    )
    assert shown[:5] == [
        "✗ E1 Who [/bold] built it?",
        "→ not found",
        "↻ Replanned: other words",
        "✓ E1 Who made it?",
        r"→ Ada\u001b[2J",
    ]


def test_each_piece_of_an_answer_is_shown_once(watch):
    draft = Draft()
    pieces = [
        Statement("Offers", layout="heading"),
        Statement("One."),
        Statement("Two."),
        Table(("Offer", "Price"), ((Statement("A|B"), Statement("10")),)),
        Statement("Last.", layout="bullet"),
    ]
    shown = watch(*[draft.add(piece) for piece in pieces], ended("answered", draft.text))
    assert re.match(
        r"Offers\n\nOne. Two.\n\nOffer Price\n─+\nA\|B 10\n\n- Last.\n\nanswered", "\n".join(shown)
    )


def test_an_empty_plan_takes_no_room(watch):
    shown = watch(e.PlanMade(plan=parse_plan(""), source="model"), ended("answered", "Hello."))
    assert shown[0] == "Hello."


def test_a_refusal_is_shown_although_nothing_was_said(watch):
    assert watch(ended("refused", "That is off topic."))[0] == "That is off topic."


def test_an_answer_that_another_worker_begins_again_is_marked_and_ends_whole(watch):
    shown = watch(
        e.RunResumed(queued=True, worker="one"),
        e.Said(text="It was Ada"),
        e.RunResumed(queued=True, worker="two"),
        e.Said(text="Ada built it."),
        ended("answered", "Ada built it."),
    )
    assert shown[:4] == ["It was Ada", "↻ The answer starts again", "Ada built it.", ""]
    assert shown[4].startswith("answered")
