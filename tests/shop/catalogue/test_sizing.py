"""sizing and outfit_builder."""

from collections import Counter

import pytest

from planhop.shop.catalogue.fit import history_for
from planhop.shop.commerce import Order, OrderLine
from tests.shop.catalogue.kit import Shopper, cards, offers, shelf_of, titles, total


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("My chest is 98 cm, what size in the Harbour Raincoat?", "take size M"),
        ("chest 41 inches, waist 70 cm: which size Oxford Shirt?", "take size L"),
        ("waist 80 cm and hips 108 cm, what size in the Straight Jeans?", "between sizes M and L"),
        ("I'm a UK 6, what size boots?", "take size 39"),
        ("my chest is 150 cm, what size in the Harbour Raincoat?", "outside our size chart"),
    ],
)
async def test_a_size_comes_from_the_chart_and_cites_it(fashion, question, told):
    answer = await fashion.says(question, "sizing")
    assert told in answer.answer
    assert answer.citations[0].document == "sizes.csv"


async def test_a_missing_measurement_is_asked_for_once_and_stock_is_told(fashion):
    assert "chest" in (await fashion.says("what size in the green Harbour Raincoat?", "sizing")).answer
    answer = await fashion.says("88")
    assert "take size S" in answer.answer and "sold out" in answer.answer
    assert "take size S" in (await fashion.says("what size in the Weekend Hoodie?", "sizing")).answer


async def test_past_orders_count_only_for_the_customer_who_is_signed_in(fashion):
    question = "what size should I get in the Straight Jeans?"
    assert (await Shopper(fashion.app, "stranger").says(question, "sizing")).status == "waiting"
    await fashion.app.shop.sign_in("talk", await fashion.app.shop.token("ada"))
    assert "past orders, take size M" in (await fashion.says(question, "sizing")).answer


def test_only_like_things_that_arrived_and_were_kept_speak_for_a_size():
    def bought(product, size, status="delivered", **more):
        line = OrderLine(
            product_id=product, variant_id="v", title="", options={"size": size}, price=1, **more
        )
        return Order(number="1", customer_id="c", status=status, lines=(line,))

    orders = [
        bought("oxford-shirt", "S", sent_back=True),
        bought("oxford-shirt", "L"),
        bought("oxford-shirt", "XL", "cancelled"),
        bought("straight-jeans", "M"),
    ]
    shelf = shelf_of("shop")
    history = history_for(shelf.by_product["harbour-raincoat"], orders, shelf)
    assert (history.best, history.kept, history.sent_back) == ("L", Counter("L"), Counter("S"))


async def test_an_outfit_is_whole_in_stock_in_size_and_within_its_budget(fashion):
    for budget, whom in ((120, "women"), (160, "men"), (275, "women"), (600, "men")):
        request = f"an outfit for {whom} in size M, shoes 41, under ${budget}"
        answer = await fashion.says(request, "outfit_builder")
        pieces = offers(answer)
        slots = [each.listing.slot for each in pieces]
        assert len({*slots}) == len(slots) and "shoes" in slots
        assert {"tops", "bottoms"} <= {*slots} or "dresses" in slots
        assert total(answer) < budget and f"${total(answer)}" in answer.answer
        assert all(each.variant.in_stock and each.size in ("M", "41", "") for each in pieces)
        assert {each.listing.gender for each in pieces} <= {whom, ""}


async def test_a_budget_that_no_outfit_meets_is_told_what_the_cheapest_costs(fashion):
    answer = await fashion.says("an outfit for under $20", "outfit_builder")
    assert "comes to $110" in answer.answer and not cards(answer)
    assert total(await fashion.says("an outfit for up to $110", "outfit_builder")) == 110


async def test_an_outfit_is_built_around_a_piece_and_can_be_made_cheaper(fashion):
    first = await fashion.says("build an outfit around the Marlow Blazer", "outfit_builder")
    second = await fashion.searches("make it cheaper")
    assert "Marlow Blazer" in {*titles(first)} & {*titles(second)}
    assert total(second) < total(first)


async def test_a_piece_that_the_customer_owns_is_not_sold_again(fashion):
    slots = {
        o.listing.slot for o in offers(await fashion.says("what goes with my black jeans?", "outfit_builder"))
    }
    assert {"tops", "shoes"} <= slots and not {"bottoms", "dresses"} & slots


async def test_the_size_chart_is_a_table(fashion):
    answer = await fashion.says("show me the size chart", "sizing")
    [table] = answer.blocks
    assert (table.columns[:2], table.rows[2][:2]) == (("Size", "Chest (cm)"), ("M", "92-100"))
    assert [each.title for each in answer.citations] == ["Size chart"]


async def test_a_budget_in_a_sentence_of_its_own_binds_the_outfit(fashion):
    answer = await fashion.says("An outfit for work. I wear a size L. Below $280")
    assert answer.agents == ("outfit_builder",)
    assert 0 < total(answer) < 280
