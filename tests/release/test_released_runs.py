"""Runs that a released planhop left unfinished go on. Each file in runs/ is a journal that it wrote whole."""

from pathlib import Path

import pytest
from pydantic import TypeAdapter

from planhop import ScriptedModel
from planhop.app.api import Internals
from planhop.core.events import Event
from tests.integrations.kit import TWO_HOPS, acting, roles
from tests.release import commands, dumps
from tests.release.full_store import app_on

JOURNALS = sorted(Path(__file__).with_name("runs").glob("*/*.jsonl"))
STORED_WITH_THE_NEXT = {"run_resumed"}
HOME = "Where was the person who founded Alder Mill born?"
CHAINS = {HOME: TWO_HOPS}
pytestmark = pytest.mark.parametrize("file", JOURNALS, ids=lambda file: f"{file.parent.name}-{file.stem}")


def events_in(file):
    event = TypeAdapter(Event)
    return [event.validate_json(line) for line in file.read_text("utf-8").splitlines()]


def stepping(prompt):
    """Takes the chain's next hop, whatever has been done of it."""
    done = sum(message.role == "tool" for message in prompt.messages)
    return [*TWO_HOPS.splitlines(), "complete"][done]


def models_for(file):
    reviewer = {"reviewer": ScriptedModel(stepping)} if file.stem == "react" else {}
    return roles(CHAINS, executor=acting() if file.stem == "reflect" else roles()["executor"], **reviewer)


async def store(app, events):
    internals = Internals.of(app)
    await internals.components.journal.append(internals.scope, *events)
    return events[0].run_id


async def test_a_run_goes_on_from_wherever_it_was_left(file, tmp_path):
    events = events_in(file)
    dumps.restore(file.parent.name, tmp_path / "store")
    async with app_on(tmp_path / "store", models=models_for(file)) as app:
        if conversation := events[0].conversation:
            await app.ask("Who founded Alder Mill?", conversation=conversation)
        by_hand = len(events) > 1 and getattr(events[1], "source", "") == "person"
        for length in range(1 + by_hand, len(events)):
            if (last := events[length - 1].type) in STORED_WITH_THE_NEXT:
                continue
            left = [each.model_copy(update={"run_id": f"left-{length}"}) for each in events[:length]]
            answer = await app.resume(await store(app, left))
            for request in answer.requests:
                said = "Alder Mill" if request.kind == "question" else "yes"
                answer = await app.resume(answer.run_id, await app.decision_in(said, request))
            if file.stem == "write":
                sent = [each for each in await app.events(answer.run_id) if each.type == "write_started"]
                status = "partial" if last == "write_started" else "answered"  # its outcome is unknown
                assert (answer.status, len(sent)) == (status, 1), (length, last, answer.answer)
            else:
                assert (answer.status, answer.short_answer) == ("answered", "Leeds"), (length, last)
                assert "notes/ada.md" in [each.document for each in answer.citations]


def test_its_trace_is_read_out(file, tmp_path):
    events = events_in(file)
    with app_on(tmp_path / "store") as app:
        app._background.run(store(app, events))
    shown = commands.run("show", events[0].run_id, "--store", tmp_path / "store")
    assert shown.code == 0 and "Step E1" in shown.out and events[-1].answer.answer.split()[0] in shown.out
