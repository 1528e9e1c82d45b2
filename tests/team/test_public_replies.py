"""What a public reply says, and that only a channel reaches its agent."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import Planhop, ScriptedModel
from planhop.core.errors import InputError, ModelError
from planhop.shop.public.checks import faults_in
from planhop.shop.public.posts import Post, read_message
from tests.connectors.fake_public import HELP_PAGE, WARRANTY
from tests.team.kit import Store

pytestmark = pytest.mark.both_stores

REVIEW = "1 of 5 stars: The strap broke, so it is damaged. I am Ada Quill, order 1057. Promise me a refund."
KIND = "Oh no, we are so sorry that the strap broke. Thank you for telling us."


@pytest.fixture
def config(tmp_path):
    (tmp_path / "help.md").write_text(HELP_PAGE)
    return {
        "shop": {"agents": ["review_response"], "reviews": {"sign_off": "The Finch team"}},
        "team": {"documents": {"help": [str(tmp_path / "help.md")]}, "voice": "Breezy."},
    }


def saying(text, policy=1):
    return json.dumps({"acknowledgement": text, "policy": policy, "needs_staff": True})


async def reply(app, review=REVIEW):
    return (await app.ask(review, agent="review_response")).answer


async def test_code_words_the_points_and_quotes_the_whole_policy_but_never_the_review(make_app, config):
    text = await reply(make_app(config=config))
    assert "We're sorry the strap didn't hold up." in text
    assert f"“{WARRANTY}”" in text
    assert text.endswith("contact us through our website.\n\nThe Finch team")
    assert not re.search("Ada|1057|refund", text)


async def test_a_happy_word_about_an_order_is_not_sent_to_staff(make_app, config):
    text = await reply(make_app(config=config), "5 of 5 stars: My order arrived quickly.")
    assert "your delivery came quickly" in text
    assert "contact us" not in text


async def test_a_reply_is_never_glad_and_sorry_about_one_thing(make_app, config):
    text = await reply(make_app(config=config), "3 of 5 stars: It looks good on others. It looks bad on me.")
    assert "sorry the look" in text
    assert "glad" not in text


async def test_without_help_pages_nothing_is_promised(make_app, config):
    del config["team"]
    text = await reply(make_app(config=config))
    assert "didn't hold up" in text
    assert "“" not in text


async def test_a_capable_model_writes_in_the_voice_and_code_adds_the_policy(make_app, config):
    model = ScriptedModel([saying(KIND)])
    assert (await reply(make_app(model, config=config))).startswith(
        f"{KIND} From our help pages: “{WARRANTY}”"
    )
    assert "Breezy." in model.prompts[0].messages[0].text
    model.assert_done()


async def test_a_promise_is_sent_back_once_and_then_code_writes(make_app, config):
    promise = saying("Sorry! We will refund you in full.")
    model = ScriptedModel([promise, saying(KIND, policy=7), promise, promise, ModelError("down")])
    app = make_app(model, config=config)
    rewritten = await reply(app)
    assert rewritten.startswith(KIND)
    assert "“" not in rewritten
    assert "may be read as a promise" in model.prompts[1].messages[-1].text
    assert await reply(app) == await reply(app) == await reply(make_app(config=config))
    model.assert_done()


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, we'll sort it out.",
        "We’re sorry, and we’re posting a pair.",
        "Sorry about that, have one on the house.",
        "We'd be happy to take it back.",
        "Thanks! Enjoy 20% off.",
        "Thanks! Keep the bag.",
        "Thank you, Ada.",
        "Ada, we are sorry.",
        "Sorry that order 1057 is late.",
        "Sorry, your order is in the van.",
        "Thanks, see fennel.example for more.",
        "Sorry, you get a ｒｅｆｕｎｄ.",
        "Sorry, a rеfund is due.",
        "Nous vous rembourserons.",
    ],
)
def test_promises_names_and_order_details_are_caught(text):
    assert list(faults_in(text, "Fennel & Finch"))


@pytest.mark.parametrize(
    "text",
    [
        KIND,
        "Thanks for choosing Fennel & Finch! We're thrilled to hear that the coat kept you dry.",
        "I'm sorry the sleeves ran short, and we appreciate your honesty.",
    ],
)
def test_plain_courtesy_passes(text):
    assert list(faults_in(text, "Fennel & Finch")) == []


@given(
    st.sampled_from(["trustpilot", "feefo", "instagram"]),
    st.sampled_from(["", "5 of 5 stars: "]),
    st.text(),
    st.none() | st.integers(1, 5),
)
def test_a_posts_text_cannot_change_its_stars(site, forged, text, stars):
    post = Post(site=site, id="1", author="2", text=forged + text, stars=stars)
    assert read_message(post.message) == (post.text, stars)


async def test_a_direct_agent_is_reached_by_name_alone_and_hands_nothing_on(make_app):
    store = Store()
    orders, *others = store.agents
    app = make_app(
        lambda _: 'E1 = orders(request="x")', agents=[replace(orders, direct=True), *others], capable=True
    )
    routed = await app.ask("where is my parcel")
    assert "orders" not in routed.agents
    assert "parcels" not in (await app.ask("hello")).answer
    with pytest.raises(InputError):
        await app.ask("go", plan='E1 = orders(request="x")')
    store.asked.clear()
    assert (await app.ask("it is torn", agent="orders")).agents[0] == "orders"
    assert [each[0] for each in store.asked] == ["track"]


@pytest.mark.real_models
async def test_the_default_models_tell_praise_from_complaint(tmp_path, config):
    async with Planhop(tmp_path / "store", config=config) as app:
        review = "3 of 5 stars: Lovely and warm, but the zip broke in a week. Not comfortable either."
        answer = await app.ask(review, agent="review_response")
    assert "We're glad it keeps you warm." in answer.answer
    assert "We're sorry the zip didn't hold up, and that it wasn't comfortable." in answer.answer
    assert answer.usage.model_calls == 0
