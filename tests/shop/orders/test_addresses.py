"""A new address keeps all that the shopper wrote, and gains nothing that a small model made up."""

import pytest

from planhop.shop.commerce import Address
from tests.shop.order_kit import OAK, REDIRECT
from tests.shop.talk import call

either_model = pytest.mark.parametrize("capable", [True, False])
GARTENWEG = {"street": "Gartenweg 4", "city": "Berlin", "postcode": "10115"}


def shown(answer):
    return answer.requests[0].details["New address"]


@either_model
async def test_an_address_keeps_its_flat_and_its_country(open_chat, capable):
    chat = await open_chat(capable=capable)
    place = {"city": "London", "postcode": "N1 7GR", "country": "United Kingdom"}
    await chat.say(
        "I've moved to Flat 2, Rose House, 8 Wharf Road, London N1 7GR, United Kingdom",
        call("change_home_address", street="8 Wharf Road", unit="Flat 2, Rose House", **place),
    )
    await chat.say("yes")
    wanted = Address(line1="8 Wharf Road", line2="Flat 2, Rose House", **place)
    assert (await chat.shop.customer("ada")).address == wanted


@pytest.mark.parametrize(
    ("street", "unit", "lines"),
    [("15 Oak St", "5", "15 Oak St, 5"), ("5 Oak St, Flat 2", "Flat 2", "5 Oak St, Flat 2")],
)
async def test_a_flat_is_left_out_only_where_the_street_has_it_already(open_chat, street, unit, lines):
    reading = call("change_address", street=street, unit=unit, city="Portland", postcode="97201")
    assert shown(await (await open_chat()).say("move it", reading)) == f"{lines}, Portland, OR 97201, USA"


async def test_parts_that_a_small_model_made_up_are_dropped(open_chat):
    reading = f'change_address({OAK}, unit="Apt 12", country="Canada")'
    answer = await (await open_chat(capable=False)).say(REDIRECT[0], reading)
    assert shown(answer) == "5 Oak St, Denver, CO 80279, USA"


async def test_an_address_that_it_made_up_whole_is_asked_for(open_chat):
    chat = await open_chat(capable=False)
    asked = await chat.say("I need to change where it goes", REDIRECT[1])
    assert (asked.answer.startswith("What is the new address?"), asked.requests) == (True, ())
    assert shown(await chat.say("5 Oak St, Denver, CO 80279", REDIRECT[1])).startswith("5 Oak St, Denver")


async def test_a_country_that_it_passed_over_is_kept(open_chat):
    chat = await open_chat(capable=False)
    reading = call("change_home_address", **GARTENWEG)
    answer = await chat.say("I live at Gartenweg 4, Berlin 10115, Deutschland.", reading)
    assert shown(answer) == "Gartenweg 4, Berlin, 10115, Deutschland"


@either_model
async def test_a_country_that_is_open_is_asked_for_and_may_come_in_a_sentence(open_chat, capable):
    chat = await open_chat(capable=capable)
    asked = await chat.say("I live at Gartenweg 4, Berlin 10115", call("change_home_address", **GARTENWEG))
    assert asked.requests[0].text == "Which country is Berlin in?"
    reading = call("change_home_address", **GARTENWEG, country="Germany")
    assert shown(await chat.reply("that is in Germany", reading)) == "Gartenweg 4, Berlin, 10115, Germany"
