"""The examples work as shipped."""

from pathlib import Path

import pytest

from tests.shop.talk import Talk

EXAMPLES = Path(__file__).parents[2] / "examples"
RAINCOAT = "My green raincoat still hasn't come, and which boots would go with it?"


def settings_of(example):
    return EXAMPLES / example / "planhop.toml"


@pytest.mark.parametrize(
    ("example", "agents"),
    [
        (
            "shop",
            "general_support order_management product_search product_expert sizing outfit_builder "
            "human_transfer lead_generation virtual_try_on refusal",
        ),
        ("beauty", "general_support product_search product_expert human_transfer refusal"),
        ("software", "general_support human_transfer refusal"),
        ("research", "retrieval analysis writing refusal"),
    ],
)
async def test_each_has_its_agents_and_its_files_are_sound(make_app, monkeypatch, example, agents):
    monkeypatch.delenv("PLANHOP_SHOP_SECRET", raising=False)
    checks = await make_app(lambda _: "", config=settings_of(example)).check()
    assert [check.text for check in checks if check.state == "problem"] == []
    assert next(check.text for check in checks if check.area == "team").split(", ") == agents.split()


async def test_the_software_company_answers_from_its_pages(make_app):
    talk = Talk()
    talk.app = make_app(talk.models, config=settings_of("software"))
    talk.answer = "Both paid plans start with a free trial of 14 days [S1]."
    answer = await talk.say("is there a free trial", agent="general_support")
    assert "14 days" in answer.citations[0].quote


@pytest.mark.parametrize(
    ("customer", "word", "verdicts"),
    [("ada", "delayed", ["continue", "complete"]), ("ben", "cancelled", ["replan", "continue", "complete"])],
)
async def test_a_late_raincoat_lets_the_plan_go_on_and_a_cancelled_one_changes_it(
    make_app, monkeypatch, customer, word, verdicts
):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    talk = Talk(capable=False)
    app = talk.app = make_app(talk.models, config=settings_of("shop"))
    await app.shop.sign_in("c", await app.shop.token(customer))
    both = 'order_status(item="raincoat")\nsearch_products(kind="boots", goes_with=#E1)'
    stand_in = ['search_products(kind="raincoat")'] * ("replan" in verdicts)
    answer = await talk.say(RAINCOAT, both, *stand_in)
    events = await app.events(answer.run_id)
    assert [each.verdict for each in events if each.type == "reviewed" and not each.path] == verdicts
    assert (answer.status, answer.agents[0], word in answer.answer) == ("answered", "order_management", True)
    assert all("Boots" in card.title for card in answer.blocks[-1].cards)
