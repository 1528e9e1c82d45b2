"""product_search: filters, follow-ups, the quiz and what is remembered."""

import pytest

from planhop.shop.catalogue.quiz import MOST_QUESTIONS, NO_PREFERENCE
from planhop.shop.embedded.shop import EmbeddedShop
from tests.shop.catalogue.kit import FASHION, Shopper, cards, offers, shelf_of, titles


async def test_a_card_has_the_price_rating_and_image_of_the_variant_that_fits(fashion):
    answer = await fashion.searches("green raincoats in size M from $100 to $150")
    [card] = cards(answer)
    assert (card.id, card.price, card.rating) == ("HRC-GREEN-M", "$129", 4.7)
    assert card.image.startswith("data:image/")
    assert answer.usage.model_calls == 0


async def test_a_filter_at_the_end_of_a_long_message_holds(fashion):
    answer = await fashion.searches("Green raincoats. " + "Thank you. " * 170 + "In size M from $100 to $150")
    assert [card.id for card in cards(answer)] == ["HRC-GREEN-M"]
    assert "$150" in answer.answer


async def test_all_filters_hold_on_one_variant_that_is_in_stock(fashion):
    for colour in ("green", "black", "navy"):
        for size in ("S", "XL"):
            shown = offers(await fashion.searches(f"{colour} coats in size {size} under $200"))
            assert {(each.size, each.variant.in_stock, each.price < 200) for each in shown} <= {
                (size, True, True)
            }
            assert all(colour in each.traits("colour") for each in shown)
    answer = await fashion.searches("the Harbour Raincoat in green, size S")
    assert "sold out" in answer.answer and not cards(answer)


async def test_when_nothing_fits_a_filter_is_dropped_only_with_consent(fashion):
    answer = await fashion.searches("boots in size 39 under $20")
    assert "under $20" in answer.answer and not cards(answer)
    assert {each.size for each in offers(await fashion.searches("yes please"))} == {"39"}


@pytest.mark.parametrize("thing", ["laptops", "boot polish", "umbrellas"])
async def test_what_is_not_sold_gets_no_cards(fashion, thing):
    answer = await fashion.searches(f"do you sell {thing}?")
    assert "can't find" in answer.answer and not cards(answer)


async def test_a_limit_in_another_currency_is_asked_about_and_not_converted(fashion):
    assert "no exchange rate" in (await fashion.searches("boots under 100 euros")).answer
    assert titles(await fashion.says("100")) == ["Puddle Rain Boots"]


async def test_a_follow_up_keeps_the_filters_that_it_does_not_change(fashion):
    await fashion.searches("green raincoats under $150")
    shown = offers(await fashion.searches("in yellow?"))
    assert shown and all(
        o.colour == "Yellow" and o.price < 150 and "raincoats" in o.listing.kinds for o in shown
    )
    assert len(cards(await fashion.searches("I need boots"))) == 4


async def test_cheaper_and_by_place_go_by_the_cards_that_were_shown(fashion):
    first = titles(await fashion.searches("leather boots over $130"))
    assert titles(await fashion.searches("the second one in size 42")) == first[1:2]
    await fashion.searches("the Harbour Raincoat")
    assert titles(await fashion.searches("anything cheaper?")) == ["Drizzle Packable Raincoat"]


async def test_more_shows_each_product_once_and_then_says_that_there_is_no_other(fashion):
    seen = titles(await fashion.searches("show me tops"))
    for message in ("show me more", "more"):
        seen += titles(await fashion.searches(message))
    assert sorted(seen) == sorted(each.title for each in shelf_of("shop").listings if "tops" in each.kinds)
    assert "no other tops" in (await fashion.searches("the rest")).answer


async def test_a_slip_of_the_keyboard_is_asked_about(fashion):
    assert "Did you mean sweaters" in (await fashion.searches("swaeters under $90")).answer
    assert titles(await fashion.searches("yes")) == ["Merino Crew Sweater"]


async def test_the_dry_skin_quiz_narrows_to_products_that_fit_every_answer(beauty):
    answer = await beauty.searches("Help me find something for dry skin")
    assert "Moisturisers" in answer.requests[0].choices
    answer = await beauty.says("Moisturisers")
    assert "Redness" in answer.requests[0].choices
    assert {*titles(await beauty.says("redness"))} == {"Cloud Barrier Cream", "Oat Day Cream"}


async def test_a_quiz_ends_and_never_repeats_a_question(fashion):
    answer, asked = await fashion.searches("help me choose"), []
    while answer.status == "waiting":
        asked.append(answer.answer)
        answer = await fashion.says(NO_PREFERENCE)
    assert len({*asked}) == len(asked) == MOST_QUESTIONS and cards(answer)


async def test_remembered_preferences_filter_are_told_and_give_way_to_the_message(fashion):
    await fashion.tells("I'm allergic to wool")
    await fashion.tells("My size is M")
    later = Shopper(fashion.app, "another day")
    answer = await later.searches("show me coats")
    assert "Alder Wool Coat" not in titles(answer) and {each.size for each in offers(answer)} == {"M"}
    assert "no wool" in answer.answer and "size M" in answer.answer
    assert {each.size for each in offers(await later.searches("show me coats in size L"))} == {"L"}
    assert len(cards(await later.searches("show me boots"))) == 4
    assert "you avoid wool" in (await later.searches("show me wool scarves")).answer


async def test_preferences_bind_neither_a_gift_nor_another_user(fashion):
    await fashion.tells("I'm allergic to wool")
    assert not cards(await fashion.searches("show me scarves"))
    assert titles(await fashion.searches("I need a scarf for my sister")) == ["Lambswool Scarf"]
    assert titles(await Shopper(fashion.app.for_user("other")).searches("scarves")) == ["Lambswool Scarf"]


async def test_a_platform_that_cannot_list_its_products_is_searched_and_filtered(make_app, monkeypatch):
    queries = []

    async def search_products(self, query, limit):
        queries.append(query)
        return [
            each.product for each in shelf_of("shop").listings if "boots" in each.kinds & {*query.split()}
        ]

    monkeypatch.setattr(EmbeddedShop, "abilities", frozenset(["search_products"]))
    monkeypatch.setattr(EmbeddedShop, "search_products", search_products)
    shopper = Shopper(make_app(config={"shop": {"agents": FASHION["agents"]}}))
    assert {*titles(await shopper.searches("boots under $130"))} == {
        "Puddle Rain Boots",
        "Sienna Suede Boots",
    }
    assert titles(await shopper.searches("under $100?")) == ["Puddle Rain Boots"]
    assert not cards(await shopper.searches("do you sell hats"))
    assert {*queries} == {"boots", "hats"} and await shopper.app.documents() == []
