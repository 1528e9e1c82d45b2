"""product_expert: facts, comparisons and ingredients, all from the products' data."""

import re

import pytest

from tests.shop.catalogue.kit import titles


def quoting(text):
    """A solver that repeats `text`, which must be in its evidence, and cites where it stands."""

    def solve(prompt):
        before, found, _ = prompt.messages[-1].text.partition(text)
        assert found
        return text + " " + re.findall(r"\[\w+\]", before)[-1]

    return solve


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("Harbour Raincoat", "Machine wash at 30 °C"),
        ("the Saddle", "The Saddle Belt costs $32"),
        ("harbour coat", "sold out in size S"),
        ("raincoats", "The Drizzle Packable Raincoat costs $79"),
    ],
)
async def test_the_solver_answers_from_the_products_own_data(fashion, name, told):
    answer = await fashion.calls(f'ask_product(["{name}"], "Tell me")', then=[quoting(told)])
    assert told in answer.answer and answer.citations[0].document.startswith("product/")


async def test_a_name_that_fits_nothing_or_several_is_not_guessed(beauty):
    assert "can't find “zebra”" in (await beauty.calls('ask_product(["zebra"], "Price?")')).answer
    [request] = (await beauty.calls('ask_product(["day cream"], "Price?")')).requests
    assert {*request.choices} == {"Oat Day Cream", "Bright Day Cream"}
    assert "Oat" in (await beauty.says("Oat Day Cream", quoting("The Oat Day Cream costs"))).answer
    answer = await beauty.calls(
        'ask_product(["day cream"], "Rated?")', then=[quoting("The Oat Day Cream is")]
    )
    assert answer.status == "answered"


async def test_a_comparison_is_a_table_of_the_data_and_its_question_is_answered(fashion):
    call = 'compare_products(["Harbour Raincoat", "Drizzle"]{})'
    answer = await fashion.calls(call.format(""))
    assert ("Price", "$129", "$79") in answer.blocks[0].rows
    assert "Drizzle Packable Raincoat costs least" in answer.answer
    answer = await fashion.calls(call.format(', "Hood?"'), then=[quoting("an adjustable hood")])
    assert "adjustable hood" in answer.answer and len(titles(answer)) == 2


async def test_a_named_product_with_an_allergen_gets_a_warning_beside_the_answer(beauty):
    await beauty.calls('note_allergy(["nuts"])')
    told = "The Almond Night Cream costs"
    answer = await beauty.calls('ask_product(["Almond Night Cream"], "Price?")', then=[quoting(told)])
    assert "allergic to nuts" in answer.answer and told in answer.answer
    assert "doctor" in beauty.model.prompts[-1].messages[0].text + beauty.model.prompts[-1].messages[-1].text


@pytest.mark.parametrize(
    ("things", "row"),
    [
        ('"retinol", "vitamin C"', "row 4"),
        ('"ascorbic acid", "retinoid"', "row 4"),
        ('"Polish Glycolic Toner", "the retinol serum"', "row 2"),
    ],
)
async def test_a_clash_cites_the_shops_rule(beauty, things, row):
    answer = await beauty.calls(f"can_mix([{things}])")
    assert answer.answer.startswith("Don't use")
    assert [each.location for each in answer.citations if each.document == "ingredient-rules.csv"] == [row]


async def test_no_rule_is_told_as_no_rule_and_not_as_safe(beauty):
    answer = await beauty.calls('can_mix(["niacinamide", "hyaluronic acid"])')
    assert "lists no clash" in answer.answer and "safe" not in answer.answer
    assert "can't tell" in (await beauty.calls('can_mix(["retinol", "moon dust"])')).answer
