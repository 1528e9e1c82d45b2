"""`doctor` tells the owner where the help pages and the rules disagree."""

import json

import pytest

from planhop import ScriptedModel

PAGE = "# Returns\n\nReturn it within 14 days, less a fee of $4.50. Sale is final. We ship to Canada.\n"
READ = {
    "return_days": [14],
    "return_fees": [4.5],
    "final_sale": True,
    "store_credit": False,
    "countries": ["CA"],
}
RULES = {
    "return_days": 14,
    "return_fee": "4.50",
    "ships_to": ["Canada"],
    "return_rules": [{"tags": ["clearance"], "final_sale": True}],
}


@pytest.fixture
def notes(make_app, tmp_path):
    async def found(reply, rules):
        (tmp_path / "returns.md").write_text(PAGE)
        config = {"shop": {"orders": rules}, "team": {"documents": {"help": [str(tmp_path / "returns.md")]}}}
        checks = await make_app(ScriptedModel(lambda prompt: reply), config=config).check()
        return [check for check in checks if "help pages" in check.text]

    return found


async def test_each_rule_that_differs_is_named_with_its_setting(notes):
    found = await notes(json.dumps(READ), {})
    settings = [check.mend.rpartition(".")[2] for check in found]
    assert settings == ["return_days", "return_fee", "return_rules", "ships_to"]
    assert "14 days" in found[0].text


async def test_rules_that_agree_pass_whatever_figure_the_model_adds(notes):
    (check,) = await notes(json.dumps(READ | {"return_days": [14, 99]}), RULES)
    assert check.state == "ok"


async def test_a_reading_that_fails_is_not_taken_for_agreement(notes):
    (check,) = await notes("no idea", RULES)
    assert "not compared" in check.text
