"""Reading a customer's words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.shop.commerce import Address
from planhop.shop.orders.addresses import address_in
from planhop.shop.orders.codes import codes_in
from planhop.shop.orders.mentions import mentions_in, units_in
from planhop.shop.orders.paying import methods_named
from planhop.shop.orders.spelling import slip_for, tokens
from planhop.shop.orders.variants import settled_variant
from planhop.shop.orders.wishes import read_wishes
from tests.shop.order_kit import ADA, ORDERS, PRODUCTS

UNITS = units_in(ORDERS[:4])
PIECES = "cancel return the my not for to and , . boots blue M 1004 #12 a@b.co St instead card size \n ß İ"
JUMBLES = st.lists(st.sampled_from(PIECES.split(" ")) | st.text(max_size=5), max_size=20).map(" ".join)


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        ("has my parcel shipped?", ["status"]),
        ("help me rtack it", ["status"]),
        ("any update on my order", ["status"]),
        ("was my order cancelled?", ["status"]),
        ("I still haven't had my refund", ["refund_status"]),
        ("I'd like a refund", ["money_back"]),
        ("It hasn't come, so cancel it and refund my card", ["status", "cancel"]),
        ("don't cancel it, change the address", ["address"]),
        ("send the hat and the scarf back", ["return"]),
        ("return the hat. If that can't be done, cancel the scarf", ["return"]),
        ("it is not damaged, I just want to return it", ["return"]),
        ("it says delivered but I have nothing", ["problem"]),
        ("the zip doesn't work, I want a refund", ["problem"]),
        ("the colour doesn't work for me, I want a refund", ["money_back"]),
        ("can I pay with PayPal instead", ["payment"]),
    ],
)
def test_what_is_asked(message, kinds):
    assert [wish.kind for wish in read_wishes(message).wishes] == kinds


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("my rain coat", ["coat-green-M"]),
        ("the coat and the tshirt", ["coat-green-M", "shirt-white-M"]),
        ("the gray scarf", ["scarf-grey"]),
        ("the scarf", ["scarf-grey", "scarf-cream"]),
        ("my skirt, which I wear every day on trail walks", []),
    ],
)
def test_which_items_are_named(text, items):
    assert [unit.line.variant_id for each in mentions_in(text, UNITS) for unit in each.units] == items


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        ("I'm after blue instead of white", "shirt-blue-M"),
        ("from medium to small", "shirt-white-S"),
        ("it's too large", "shirt-white-S"),
        ("a size up in red", "shirt-red-L"),
        ("the cheapest in the same size", "shirt-red-M"),
        ("in purple", None),
    ],
)
def test_which_variant_is_wanted(text, variant):
    found = settled_variant(tokens(text), PRODUCTS[2], {"color": "White", "size": "M"})
    assert (found and found.id) == variant


@given(
    st.builds(
        Address,
        line1=st.sampled_from(["5 Oak St", "12b Rue Cler", "1400 5th Avenue", "PO Box 12"]),
        line2=st.sampled_from(["", "Flat 2", "Suite 865"]),
        city=st.sampled_from(["Leeds", "New York", "St. Louis"]),
        region=st.sampled_from(["", "NY", "West Yorkshire"]),
        postcode=st.sampled_from(["10001", "LS1 4AB", "K1A 0B1", "80279-1234"]),
        country=st.sampled_from(["", "USA", "Spain", "Deutschland", "New Zealand"]),
    ),
    st.sampled_from(["{}", "Send order 1004 to {}, please.", "from 1 Elm Road, Troy, 12180 to {}"]),
)
def test_an_address_reads_back_as_it_is_written(address, sentence):
    found, rest = address_in(sentence.format(address))
    assert found == address
    assert address.postcode not in rest


@given(st.text("abcdefgh", min_size=6, max_size=12), st.data())
def test_two_swapped_letters_are_a_slip(word, data):
    at = data.draw(st.integers(0, len(word) - 2))
    typed = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    assert slip_for(typed, word) == (typed != word)


@given(JUMBLES)
def test_any_text_is_read_without_inventing_anything(text):
    assert all(set(wish.words.split()) <= set(text.split()) for wish in read_wishes(text).wishes)
    assert all(code in text for code in codes_in(text))
    assert all(each.units for each in mentions_in(text, UNITS, swapping=True))
    assert set(methods_named(text, ADA, ORDERS[0]) or ()) <= set(ADA.payment_methods)
    assert settled_variant(tokens(text), PRODUCTS[1], {}) in (None, *PRODUCTS[1].variants)
    address, _ = address_in(text)
    assert address is None or address.city
