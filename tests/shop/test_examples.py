"""The examples work as shipped."""

from pathlib import Path

import pytest

from planhop import Planhop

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
    checks = await make_app(config=settings_of(example)).check()
    assert [check.text for check in checks if check.state == "problem"] == []
    assert next(check.text for check in checks if check.area == "team").split(", ") == agents.split()


async def test_the_software_company_answers_from_its_pages(make_app):
    answer = await make_app(config=settings_of("software")).ask("is there a free trial")
    assert "14 days" in answer.citations[0].quote


@pytest.mark.real_models
async def test_a_late_raincoat_lets_the_plan_go_on_and_a_cancelled_one_changes_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    async with Planhop(tmp_path, config=settings_of("shop")) as app:
        for customer, word, verdicts in (
            ("ada", "delayed", ["continue", "complete"]),
            ("ben", "cancelled", ["replan", "continue", "complete"]),
        ):
            await app.shop.sign_in(customer, await app.shop.token(customer))
            events = [event async for event in app.ask(RAINCOAT, conversation=customer)]
            answer = events[-1].answer
            assert [each.verdict for each in events if each.type == "reviewed" and not each.path] == verdicts
            assert (answer.status, answer.agents[0]) == ("answered", "order_management")
            assert word in answer.answer
            assert all("Boots" in card.title for card in answer.blocks[-1].cards)
