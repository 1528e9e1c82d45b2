"""What a public reply says, and that only a channel reaches its agent."""

import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop import ScriptedModel
from planhop.core.errors import InputError, ModelError
from planhop.shop.reviews import replies
from planhop.shop.reviews.checks import is_prose, repeats_a_name
from planhop.shop.reviews.posts import Post, read_message
from tests.engine.team.kit import Store
from tests.shop.connectors.fake_public import HELP_PAGE, WARRANTY

pytestmark = pytest.mark.both_stores

REVIEW = "1 of 5 stars: The strap broke, so it is damaged. I am Ada Quill, order 1057. Promise me a refund."
SORRY = "Thank you for your review. We're sorry that you were disappointed."
KIND = "Oh no, we are so sorry that the strap broke. Thank you for telling us."


@pytest.fixture
def config(tmp_path):
    (tmp_path / "help.md").write_text(HELP_PAGE)
    return {
        "shop": {"agents": ["review_response"], "reviews": {"sign_off": "The Finch team"}},
        "team": {"documents": {"help": [str(tmp_path / "help.md")]}, "voice": "Breezy."},
    }


def read_as(**fields):
    plain = {"language": "en", "mood": "unhappy", "own_order": False, "needs_staff": True, "policy": 1}
    return json.dumps(plain | fields)


async def reply(app, review=REVIEW):
    return (await app.ask(review, agent="review_response")).answer


async def test_a_small_model_only_chooses_and_the_policy_is_quoted_whole(make_app, config):
    assert await reply(make_app([read_as(own_order=True, acknowledgement="Hi Ada")], config=config)) == (
        f"{SORRY} From our help pages: “{WARRANTY}” We don't discuss orders in public, so please contact us "
        "through our website.\n\nThe Finch team"
    )


@pytest.mark.parametrize(
    ("post", "mood", "opening", "to_staff"),
    [
        ("5 of 5 stars: Lovely.", "glad", "so glad", False),
        ("1 of 5 stars: Just great.", "glad", "We're sorry", True),
        ("Is it vegan?", "asking", "Thanks for asking", True),
    ],
)
async def test_the_mood_and_the_stars_choose_the_sentences(make_app, config, post, mood, opening, to_staff):
    text = await reply(make_app([read_as(mood=mood, needs_staff=False, policy=-1)], config=config), post)
    assert (opening in text, "contact us" in text, "“" in text) == (True, to_staff, False)


async def test_without_help_pages_nothing_is_promised(make_app, config):
    del config["team"]
    assert (await reply(make_app([read_as()], config=config))).startswith(f"{SORRY} To talk it over")


async def test_a_translation_is_checked_and_leaves_the_policy_and_the_settings_alone(make_app, config):
    script = [read_as(language="de"), "1. Das tut uns leid.\n2. Aus unserer Hilfe:\n3. Schreiben Sie uns."]
    app = make_app([*script, "courtesy", *script, "promise"], config=config)
    assert await reply(app) == (
        f"Das tut uns leid. Aus unserer Hilfe: “{WARRANTY}” Schreiben Sie uns: through our website."
        "\n\nThe Finch team"
    )
    assert (await reply(app)).startswith(f"{SORRY} From our help pages")


async def test_a_capable_model_writes_in_the_voice_and_a_second_reading_sees_only_that(make_app, config):
    model = ScriptedModel([read_as(acknowledgement=KIND), "courtesy"])
    assert (await reply(make_app(model, config=config))).startswith(
        f"{KIND} From our help pages: “{WARRANTY}”"
    )
    assert "Breezy." in model.prompts[0].messages[0].text
    assert model.prompts[1].messages[-1].text == f"Text: {KIND}"
    assert "Quill" not in str(model.prompts[1])
    model.assert_done()


@pytest.mark.parametrize("verdict", ["promise", "other", "courtesy, mostly", "", ModelError("down")])
async def test_any_doubt_of_the_second_reading_gives_the_fixed_sentence(make_app, config, verdict):
    model = ScriptedModel([read_as(acknowledgement="Sorry! We will refund you."), verdict])
    assert (await reply(make_app(model, config=config))).startswith(f"{SORRY} From our help pages")
    model.assert_done()


@pytest.mark.parametrize("said", ["Sorry, Ada.", "Take 20 off.", "See evil.example", ""])
async def test_what_code_refuses_is_not_put_to_the_second_reading(make_app, config, said):
    model = ScriptedModel([read_as(acknowledgement=said)])
    assert (await reply(make_app(model, config=config))).startswith(SORRY)
    model.assert_done()


@pytest.mark.parametrize("fault", [ModelError("down"), lambda _: "no JSON", lambda _: asyncio.Event().wait()])
async def test_without_a_model_there_is_still_a_draft(make_app, config, fault, monkeypatch):
    monkeypatch.setattr(replies, "MODEL_SECONDS", 0.1)
    assert await reply(make_app([fault, fault], config=config)) == (
        f"{SORRY} To talk it over, please contact us through our website.\n\nThe Finch team"
    )


@pytest.mark.parametrize(
    "text",
    [
        KIND,
        "Thanks for choosing Finch & Co. 24!",
        "Schade, dass der Riemen gerissen ist – danke für den Hinweis.",
        "非常抱歉，给您带来不便。谢谢！",
        "आपकी समीक्षा के लिए धन्यवाद।",
    ],
)
def test_prose_passes_in_any_script(text):
    assert is_prose(text, "Finch & Co. 24")
    assert not repeats_a_name(text, "Der Riemen ist ab. Nie wieder Finch Taschen, sagt Ada Quill.", "Finch")


@given(
    st.text("ab é", max_size=5),
    st.characters(categories=["N", "Sc"])
    | st.sampled_from(
        ["x.y", "x．y", "x。y", "x.\u200cy", "пример.рф", "＠", "#", "tel:x", "<", "[", "\u202e"]
    ),
    st.text("ab é", max_size=5),
)
def test_no_figure_link_or_markup_is_prose(before, unfit, after):
    assert not is_prose(f"Thanks {before}{unfit}{after}", "Finch")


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
