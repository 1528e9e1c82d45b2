"""sizing and outfit_builder."""

from collections import Counter

import pytest

from planhop.shop.catalogue.sizing import history_for
from planhop.shop.commerce import Order, OrderLine
from tests.shop.catalogue.kit import cards, inventory_of, offers, titles, total


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ('"Harbour Raincoat", chest=98, unit="cm"', "take size M"),
        ('"Oxford Shirt", chest=41, waist=0, unit="cm"', "take size L"),
        ('"jeans", waist=80, hips=108', "between sizes M and L"),
        ('"boots", shoe_size="UK 6"', "take size 39"),
        ('"the Harbour", chest=150', "outside our size chart"),
    ],
)
async def test_a_size_comes_from_the_chart_and_cites_it(fashion, given, told):
    answer = await fashion.calls(f"find_size({given})")
    assert told in answer.answer
    assert answer.citations[0].document == "sizes.csv"


async def test_a_missing_measurement_is_asked_for_once_and_stock_is_told(fashion):
    assert "chest" in (await fashion.calls('find_size("green Harbour Raincoat")')).answer
    answer = await fashion.says("88")
    assert "take size S" in answer.answer and "sold out" in answer.answer
    assert "take size S" in (await fashion.calls('find_size("Weekend Hoodie")')).answer
    assert "take L" in (await fashion.calls('find_size("Weekend Hoodie", usual_size="large")')).answer


async def test_a_reply_in_words_is_read_by_the_model(fashion):
    await fashion.calls('find_size("boots")')
    answer = await fashion.says("a nine, American", "answered", 'en\nfind_size("boots", shoe_size="US 9")')
    assert answer.requests[0].choices == ("Women's", "Men's")
    assert "take size 42" in (await fashion.says("Men's")).answer


async def test_past_orders_count_only_for_the_customer_who_is_signed_in(fashion):
    call = 'find_size("Straight Jeans")'
    assert (await fashion.later().calls(call)).status == "waiting"
    await fashion.app.shop.sign_in("talk", await fashion.app.shop.token("ada"))
    assert "past orders, take size M" in (await fashion.calls(call)).answer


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
    inventory = inventory_of("shop")
    history = history_for(inventory.by_product["harbour-raincoat"], orders, inventory)
    assert (history.best, history.kept, history.sent_back) == ("L", Counter("L"), Counter("S"))


async def test_an_outfit_is_whole_in_stock_in_size_and_within_its_budget(fashion):
    for budget, whom in ((120, "women"), (160, "men"), (275, "women"), (600, "men")):
        answer = await fashion.calls(
            f'build_outfit(budget={budget}, size="M", shoe_size="41", include=["{whom}"])'
        )
        pieces = offers(answer)
        slots = [each.listing.slot for each in pieces]
        assert len({*slots}) == len(slots) and "shoes" in slots
        assert {"tops", "bottoms"} <= {*slots} or "dresses" in slots
        assert total(answer) <= budget and f"${total(answer)}" in answer.answer
        assert all(each.variant.in_stock and each.size in ("M", "41", "") for each in pieces)
        assert {each.listing.gender for each in pieces} <= {whom, ""}


async def test_a_budget_that_no_outfit_meets_is_told_what_the_cheapest_costs(fashion):
    answer = await fashion.calls("build_outfit(budget=20)")
    assert "comes to $110" in answer.answer and not cards(answer)
    assert total(await fashion.calls("change_outfit(budget=110)")) == 110


@pytest.mark.parametrize("cheaper", ["change_outfit(cheaper=true)", "show_cheaper()"])
async def test_an_outfit_is_built_around_a_piece_and_can_be_made_cheaper(fashion, cheaper):
    first = await fashion.calls('build_outfit(around="Marlow Blazer")')
    second = await fashion.calls(cheaper)
    assert "Marlow Blazer" in {*titles(first)} & {*titles(second)}
    assert total(second) < total(first)


async def test_a_change_keeps_the_budget_and_sizes_and_an_allergy_holds(fashion):
    await fashion.calls('note_allergy(["wool"])')
    await fashion.calls('build_outfit("office", 400, "medium", "UK 6")')
    answer = await fashion.calls('change_outfit(exclude=["black"], occasion="", budget=0)')
    assert 0 < total(answer) <= 400
    for each in offers(answer):
        assert each.size in ("M", "39", "") and each.colour != "Black" and "work" in each.traits("occasion")
        assert "wool" not in each.listing.may_contain


async def test_a_piece_that_the_customer_owns_is_not_sold_again(fashion):
    answer = await fashion.calls('build_outfit(around="black jeans", owned=true)')
    slots = {each.listing.slot for each in offers(answer)}
    assert {"tops", "shoes"} <= slots and not {"bottoms", "dresses"} & slots


async def test_the_size_chart_is_a_table(fashion):
    answer = await fashion.calls("size_chart()")
    [table] = answer.blocks
    assert (table.columns[:2], table.rows[2][:2]) == (("Size", "Chest (cm)"), ("M", "92-100"))
    assert [each.title for each in answer.citations] == ["Size chart"]
    assert "UK" in (await fashion.calls('size_chart("boots")')).blocks[0].columns
