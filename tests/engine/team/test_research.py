"""Agents that plan by model and build on each other, with a capable model and with a small one."""

import pytest

from planhop import ScriptedModel
from planhop.models.settings import ROLES
from tests.engine.team.kit import kinds

FACT = "The harbour closes in May."
AGENTS = {
    "retrieval": {"purpose": "finding facts", "knowledge": ["papers"]},
    "writing": {"purpose": "a memo", "builds_on": ["retrieval"], "instructions": "Lead with the point."},
    "checking": {"purpose": "checking against rules", "builds_on": ["retrieval"], "knowledge": ["rules"]},
}
either = pytest.mark.parametrize("capable", [True, False])


def shown(prompt):
    return "\n".join(message.text for message in prompt.messages)


@pytest.fixture
def research(make_app, tmp_path):
    def make(capable, plan="E1 = When does the harbour close?", found=True):
        def reply(prompt):
            asked = prompt.messages[-1].text.partition("<evidence>")[2]
            if not capable and not asked:
                return plan
            if not found or FACT not in asked:
                return "From nothing. " * (not capable) + "Not found: The papers are silent."
            mark = "[S" + asked[: asked.index(FACT)].rpartition("[S")[2].partition("]")[0] + "]"
            return f"{FACT} {mark}" if capable else f"From {mark}: {FACT}"

        documents = {}
        for name, text in (("papers", FACT), ("rules", "A harbour must give notice of a closure.")):
            (file := tmp_path / f"{name}.md").write_text(text)
            documents[name] = [str(file)]
        model = ScriptedModel(reply, capable=capable)
        team = {"agents": AGENTS, "documents": documents, "voice": "Dry."}
        return make_app(dict.fromkeys(ROLES, model), config={"team": team}), model

    return make


@either
@pytest.mark.parametrize("agent", ["retrieval", "writing", "checking"])
async def test_the_last_agent_alone_speaks_and_cites_the_document(research, capable, agent):
    app, model = research(capable)
    answer = await app.ask("When does the harbour close?", agent=agent)
    assert (answer.status, answer.agents[-1], answer.answer.count("closes in May")) == ("answered", agent, 1)
    assert answer.citations[0].document.endswith("papers.md")
    assert "Dry." in shown(model.prompts[-1])
    assert ("Lead with the point." in shown(model.prompts[-1])) == (agent == "writing")


@either
async def test_each_agent_sees_the_conversation_and_what_it_cited(research, capable):
    app, model = research(capable)
    await app.ask("When does the harbour close?", agent="retrieval", conversation="c")
    app, model = research(capable, plan="none")
    answer = await app.ask("as a memo please", agent="writing", conversation="c")
    assert (answer.status, answer.agents) == ("answered", ("retrieval", "writing"))
    of_agents = [each.messages[-1].text for each in model.prompts if "Request: " in each.messages[-1].text]
    assert ["User: When does the harbour close?" in text for text in of_agents] == [True, True]


@either
@pytest.mark.parametrize("agent", ["retrieval", "writing"])
async def test_an_agent_that_finds_nothing_keeps_quiet(research, capable, agent):
    app, _ = research(capable, found=False)
    events = [event async for event in app.ask("Who owns the harbour?", agent=agent)]
    assert events[-1].answer.status == "not_found"
    assert events[-1].answer.answer.startswith("Sorry, I don't know that.")
    assert kinds(events, "said", None) == kinds(events, "said")
