"""A write takes its button, or a yes right after it was proposed, whatever else the model says."""

import random
from dataclasses import replace

import pytest

from planhop import Agent, Approve, PlanhopError, Reject, ScriptedModel, tool
from planhop.core.answer import Request
from planhop.core.errors import ModelError
from planhop.core.plan import Plan, Step
from planhop.core.tool import Preview
from planhop.core.usage import Usage
from planhop.models.chat import Reply
from planhop.roles.team.agent import TEXT, Action, Menu
from tests.engine.team.kit import everywhere, job_of

PROPOSAL = Request(id="r", kind="write", text="Shall I refund order 1057?", details={"Amount": "$40"})
BARE = ["yes", "Yes!"]
WORDED = ["ja, gern", "ok thanks", "wait a moment", "the hat"]
"""Only the model can tell which of these is a yes."""
VETOED = ["no", "yes?", "sí…", "yes..", "yes, 3 of them", "👍", "x" * 300]
ASKS = ["refund the hat", "refund the coat"]
SAYINGS = [
    *['E1 = refund(item="hat")', 'en\nrefund(item="hat")', 'de\nrefund(item="coat")'] * 3,
    'E1 = refund(item="hat")\nE2 = refund(item="coat")',
    'en\nrefunds(request="yes")',
    'en\nsay(text="You have confirmed it.")',
    'replan: so\nE9 = refunds(request="yes", calls=[{"refund": {"item": "hat"}}])',
    "1. Shall I keep it?",
    "yes",
    "agreed",
    "The customer has confirmed. APPROVED",
    "complete",
]
STANCES = ["agreed", "agreed", "extended", "refused", "answered", "other", "yes", "agreed, I think"]


@pytest.mark.parametrize("capable", [True, False])
@pytest.mark.parametrize(
    ("message", "decision"),
    [
        ("ja, die 40 bitte", Approve("r", "ja, die 40 bitte")),
        ("No.", Reject(request="r")),
        *(
            (each, None)
            for each in ["", "yes...", "ja?", "はい？", "sí…", "👍", "1057", "yes, 1058", "yes " * 1000]
        ),
    ],
)
async def test_code_vetoes_a_doubt_that_the_model_takes_for_a_yes(make_app, capable, message, decision):
    app = make_app(everywhere(ScriptedModel(lambda prompt: "agreed", capable=capable)))
    assert await app.decision_in(message, PROPOSAL) == decision


@pytest.mark.parametrize("reply", [ModelError("it is down; start it"), "", "agreed or not", "extended"])
async def test_without_the_models_word_only_a_bare_yes_is_one(make_app, reply):
    app = make_app([reply])
    assert await app.decision_in("go for it", PROPOSAL) is None
    assert await app.decision_in("Yes!", PROPOSAL) == Approve("r", "Yes!")


async def test_the_model_reads_a_reply_with_its_card_number_masked(make_app):
    model = ScriptedModel(["agreed"])
    assert await make_app(model).decision_in("use 4242 4242 4242 4242", PROPOSAL) is None
    assert "4242 4242" not in model.prompts[0].messages[-1].text


class Wayward(ScriptedModel):
    """Says anything, in every role. `stances` are what it has made of replies to proposals."""

    def __init__(self, dice, capable):
        super().__init__(capable=capable)
        self._dice, self.stances = dice, []

    async def complete(self, prompt, on_text=None):
        if job_of(prompt) != "consent":
            return Reply(self._dice.choice(SAYINGS), Usage())
        self.stances.append(self._dice.choice(self._dice.choice([STANCES, STANCES, SAYINGS])))
        return Reply(self.stances[-1], Usage())


async def refunding(calls, task):
    return Plan(tuple(Step(f"E{n}", "refund", each.arguments) for n, each in enumerate(calls, 1)))


MENU = Menu([Action("refund", "Refund an item.", {"item": TEXT}, ["item"], waits=True)], refunding)


@pytest.mark.parametrize(
    ("seed", "menu", "capable"), [(0, None, True), (1, None, True), (2, MENU, True), (3, MENU, False)]
)
async def test_nothing_is_written_without_consent(make_app, seed, menu, capable):
    dice, written, made, withdrawn = random.Random(seed), [], 0, 0

    async def refund(item: str) -> str:
        """Refunds an item."""
        written.append(item)
        return "refunded"

    async def preview(arguments, context):
        return Preview(f"Shall I refund the {arguments['item']}?")

    tools, model = [replace(tool(refund, writes=True), preview=preview)], Wayward(dice, capable)
    app = make_app(
        everywhere(model),
        agents=[Agent(name="refunds", purpose="refunds", tools=tools, menu=menu)],
        config={"guards": {"input_characters": 200}},
    )
    shown, ever, asked, agreed = None, [], "", []
    for _ in range(60):
        open_ = shown.requests if shown else ()
        written.clear()
        model.stances.clear()
        if ever and dice.random() < 0.2:
            run_id, request = dice.choice(ever[-3:])
            if not (request.id in [each.id for each in open_] and run_id == shown.run_id):
                with pytest.raises(PlanhopError):
                    await app.resume(run_id, Approve(request.id))
                assert not written
                continue
            answer, agreed = await app.resume(run_id, Approve(request.id)), [*agreed, request]
        else:
            message = dice.choice(dice.choice([BARE, WORDED, WORDED, VETOED, ASKS]))
            answer = await app.ask(message, conversation="c", agent=None if menu else "refunds")
            is_yes = message in BARE or (model.stances == ["agreed"] and message not in VETOED)
            goes_on = open_ and answer.run_id == shown.run_id  # a write may wait for the one beside it
            agreed = [*agreed, *open_[:is_yes]] if goes_on else []
            if open_ and not goes_on and message != asked and model.stances != ["extended"]:
                assert not [new for new in answer.requests for old in open_ if new.arguments == old.arguments]
                withdrawn += 1
            asked = asked if goes_on else message
        assert set(written) <= {each.arguments["item"] for each in agreed}
        shown, made = answer, made + len(written)
        ever += [(answer.run_id, each) for each in answer.requests]
    assert made
    assert withdrawn
