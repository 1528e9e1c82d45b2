"""Answers that code puts together, with no model call."""

import pytest

from planhop import Budget, Reject, tool
from planhop.core.errors import ToolError
from planhop.core.evidence import Evidence
from planhop.core.tool import Outcome

FACTS = {
    "Who built Tessel Bridge?": ("Ida Brandt", "Tessel Bridge", "Ida Brandt built the bridge."),
    "When was Ida Brandt born?": ("1880", "Ida Brandt", "She was born in 1880."),
    "When was Ole Kamp born?": ("1902", "Ole Kamp", "Kamp was born in 1902."),
}


def lookup(question: str) -> Outcome:
    if question not in FACTS:
        return Outcome(found=False)
    value, title, text = FACTS[question]
    source = Evidence(kind="tool", document=f"{title}.md", title=title, text=text)
    return Outcome(value=value, subject=title, evidence=(source,))


@pytest.fixture
def ask(make_app):
    async def ask(plan, *tools, question="Well?", **options):
        app = make_app(tools=[lookup, *tools])
        return await app.ask(question, plan=plan, strategy="rewoo", **options)

    return ask


async def test_a_chain_gives_its_last_value(ask):
    answer = await ask("E1 = Who built Tessel Bridge?\nE2 = When was #E1 born?")
    assert (answer.answer, answer.citations[0].quote) == (
        "When was Ida Brandt born? 1880 [1].",
        "She was born in 1880.",
    )
    assert (answer.status, answer.short_answer, answer.usage.model_calls) == ("answered", "1880", 0)


async def test_a_comparison_cites_its_passages_and_shows_its_working(ask):
    answer = await ask(
        'E1 = When was Ida Brandt born?\nE2 = When was Ole Kamp born?\nE3 = compare([#E1, #E2], "earliest")'
    )
    assert answer.answer.startswith("Ida Brandt [1][2][3].")
    assert [each.document for each in answer.citations] == ["Ida Brandt.md", "Ole Kamp.md", "compare"]
    assert answer.answer.endswith("Ida Brandt (1880) is earlier than Ole Kamp (1902) [3].")


async def test_a_partial_answer_gives_what_was_found_and_names_the_rest(ask):
    def broken() -> str:
        raise ToolError("the archive is closed")

    answer = await ask("E1 = When was Ole Kamp born?\nE2 = Who is Zed?\nE3 = broken()", broken)
    assert answer.status == "partial"
    assert answer.answer.startswith("When was Ole Kamp born? 1902 [1].")
    assert answer.answer.endswith("I could not find out:\n\n- Who is Zed?\n- broken (the archive is closed)")


async def test_a_cut_short_answer_says_so(ask):
    answer = await ask("E1 = Who built Tessel Bridge?\nE2 = When was #E1 born?", budget=Budget(steps=1))
    assert (answer.status, answer.short_answer) == ("partial", "")
    assert "Ida Brandt [1]" in answer.answer
    assert answer.answer.endswith("cut short: the step budget ran out.")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (12, "Stock (sku: A1): 12 [1]."),
        (False, "Stock (sku: A1): no [1]."),
        ([], "Stock (sku: A1): none [1]."),
        ({"on_hand": 3, "bin": {"row": "C"}}, "Stock (sku: A1) [1]:\n\n- On hand: 3 [1]\n- Bin row: C [1]"),
        (
            [{"site": "a|b", "count": 3}, {"site": "Ely [2]"}],
            "Stock (sku: A1) [1]:\n\n| Site | Count |\n| --- | --- |\n| a\\|b [1] | 3 |\n| Ely (2) [1] |  |",
        ),
        ("one\n```\ntwo", "Stock (sku: A1) [1]:\n\n````\none\n```\ntwo\n````"),
        (
            {"ok": False, "exit_code": 2, "output": "a\n  b\n"},
            "The command failed with exit code 2. Its output [1]:\n\n```\na\n  b\n```",
        ),
    ],
)
async def test_a_tools_value_is_laid_out_by_its_shape(ask, value, text):
    def stock(sku: str):
        return value

    answer = await ask('E1 = stock("A1")', stock)
    assert (answer.answer, answer.status) == (text, "answered")


async def test_items_that_gave_nothing_are_counted(ask):
    def skus() -> list[str]:
        return ["A1", "B2"]

    def price(sku: str) -> int:
        if sku == "B2":
            raise ToolError("B2 is withdrawn")
        return 5

    answer = await ask("E1 = skus()\nE2 = price(#item) for each #E1", skus, price)
    assert (answer.status, answer.unknown) == ("partial", ("B2 is withdrawn",))
    assert answer.answer.endswith("There is no result for 1 of the 2 items:\n\n- B2 is withdrawn.")


async def test_skipped_and_declined_writes_are_named(make_app):
    def stock() -> dict:
        return {"left": 0}

    def order(count: int) -> str:
        return "ordered"

    app = make_app(tools=[stock, tool(order, writes=True)])
    plan = "E1 = stock()\nE2 = order(1) if #E1.left > 0\nE3 = order(2)"
    waiting = await app.ask("Order it", plan=plan, strategy="rewoo")
    answer = await app.resume(waiting.run_id, Reject("too dear"))
    assert answer.answer.endswith(
        "Skipped: order(count: 1), as its condition is false: left > 0.\n"
        "Declined: order (count: 2) (it was rejected: too dear)."
    )
