"""The index gives what a look at every offer would, and a title finds its product."""

from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.shop.catalogue.filters import Having, LeastRating, Mentioning, PriceLimit, fitting
from planhop.shop.catalogue.index import top
from tests.shop.catalogue.kit import cards, inventory_of, shop_of, titles

SHELF = inventory_of("shop")
HEAD = "Title,Type,Body (HTML),Variant Price,Variant Inventory Qty"
WORDS = ["green", "wool", "rain", "taped seams", "proof", "m", "none such"]
FACETS = ["kind", "colour", "size", "material", "claim", "gender", "product", "occasion", "unheard of"]


def having(facet):
    values = sorted({"none such", *(value for offer in SHELF.offers for value in offer.traits(facet))})
    some = st.lists(st.sampled_from(values), min_size=1, max_size=3).map(tuple)
    return st.builds(Having, st.just(facet), some, st.booleans(), st.sampled_from(["", "", "letters"]))


PRICES = st.sampled_from(sorted({offer.price + Decimal(n) / 100 for offer in SHELF.offers for n in (0, 1)}))
FILTERS = st.one_of(
    *map(having, FACETS),
    st.builds(PriceLimit, PRICES, st.just("USD"), st.booleans(), st.booleans()),
    st.builds(Mentioning, st.sampled_from(WORDS).map(lambda each: (each,)), st.booleans(), st.booleans()),
    st.builds(LeastRating, st.sampled_from([4.0, 4.5])),
)


@given(st.lists(FILTERS, max_size=3), st.booleans())
def test_the_index_agrees_with_the_filters(filters, sold_out_too):
    matches = SHELF.index.matching(filters, sold_out_too=sold_out_too)
    assert matches.sample(1000) == fitting(SHELF.offers, filters, sold_out_too=sold_out_too)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3), st.integers(0, 3))), st.integers(1, 6))
def test_the_top_few_are_the_start_of_a_full_sort(rows, count):
    among, *keys = np.array(rows, float).reshape(-1, 3).T
    wanted = sorted((n for n, row in enumerate(rows) if row[0]), key=lambda n: (-rows[n][1], -rows[n][2]))
    assert top(among > 0, keys, count).tolist() == wanted[:count]


async def test_a_title_alone_finds_its_product_whatever_its_words_would_mean(make_app, tmp_path):
    names = ["Cancel Order", "No Gold Under 50", "Size Guide", "Yes", "The Outfit™", "Größe 5 Mütze", "Help"]
    shopper = shop_of(make_app, tmp_path, HEAD, [f"{name},Art,,80,{n % 2}" for n, name in enumerate(names)])
    for place, name in enumerate(names):
        answer = await shopper.says(name.lower() + "!")
        assert (titles(answer), "sold out" in answer.answer) == ([name], place % 2 == 0)


@pytest.mark.parametrize(
    ("message", "first", "told"),
    [
        ('"jackets", sort="cheapest"', "$10", "600 matches"),
        ('"jackets", max_price=299, sort="most expensive"', "$299", "290 matches"),
        ('"quilted jacket", min_price=400', "$433", "one match"),
        ('"jackets", need="quilted or waxed"', "$433", "matches"),
    ],
)
async def test_the_best_of_many_is_found(make_app, tmp_path, message, first, told):
    prices = [10 + n * 7 % 600 for n in range(600)]
    rows = [f"Plain Jacket,Jackets,{'Quilted' if each == 433 else 'Warm'},{each},1" for each in prices]
    answer = await shop_of(make_app, tmp_path, HEAD, rows).calls(f"search_products({message})")
    assert (cards(answer)[0].price, told in answer.answer) == (first, True)
