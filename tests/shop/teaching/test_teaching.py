"""What the owner teaches reaches the next shopper, through any process."""

import shutil

import pytest

from planhop import ScriptedModel
from planhop.core.errors import ConflictError, InputError
from planhop.shop.teaching.store import Struck
from tests.scripts import alone, citing
from tests.shop.order_kit import CANCEL, stocked
from tests.shop.talk import Talk
from tests.shop.taught_kit import EXPRESS, RETURNS, models, shop_in

TAUGHT = "How much is express delivery?", "Express delivery costs $15."
SIXTY = "# Returns\n\nReturns are free for 60 days."


@pytest.fixture
def start(make_app, tmp_path):
    """Each call is another process on the same store."""
    config = shop_in(tmp_path)

    def start_():
        app = make_app(chat := models(), config=config)
        app.prompts = chat["solver"].prompts
        return app

    start_.config = config
    return start_


@pytest.mark.both_stores
async def test_an_answer_beats_the_page_on_a_replica_that_is_running_and_leaves_its_neighbour(start):
    owner, replica = start(), start()
    assert "$12" in (await replica.ask(EXPRESS, conversation="c")).answer
    taught = await owner.for_user("ann").teaching.answer(*TAUGHT)
    assert ([each.sentence for each in taught.corrects], taught.by) == (
        ["Express delivery costs $12."],
        "ann",
    )

    answer = await replica.ask(EXPRESS)
    assert "$15" in answer.answer and answer.citations[0].title == "Our team's answer"
    assert "$12" not in replica.prompts[-1].messages[-1].text
    await replica.ask(EXPRESS, conversation="c")  # nor as what its last reply cited
    assert replica.prompts[-1].messages[-1].text.count("$12") == 1, "only in the conversation"
    assert "$5" in (await replica.ask("What does standard delivery cost?")).answer

    await owner.teaching.answer(TAUGHT[0], "Express delivery costs $16.", replaces=taught.id)
    assert "$16" in (await replica.ask(EXPRESS)).answer
    await owner.teaching.remove(taught.id)
    assert "$12" in (await replica.ask(EXPRESS)).answer
    assert await replica.teaching.answers() == []


async def test_a_reply_is_corrected_by_the_part_that_it_did_not_answer(make_app, start):
    talk = Talk()
    talk.app = make_app(talk.models, config=start.config)
    talk.answer = "Ask us about delivery [S1].\n\nMissing: whether gift cards are sold"
    calls = f'ask_help(question="{EXPRESS}")\nask_help(question="Do you sell gift cards?")'
    run = await talk.say("What is express, and do you do gift cards?", calls)
    assert (await talk.app.teaching.to_correct(run.run_id)).question == "whether gift cards are sold"


async def test_what_still_holds_of_a_struck_sentence_stays(start):
    app, struck = start(), "Express delivery costs $12."
    kept = Struck(sentence=struck, heading="Options", instead="Express parcels travel by plane.")
    await app.teaching.answer(*TAUGHT, corrects=[kept])
    answer = await app.ask("How do express parcels travel?")
    assert (answer.status, answer.citations[0].title) == ("answered", "Delivery")
    assert "by plane" in answer.answer


async def test_the_very_question_gets_the_very_answer_from_no_model(start):
    app = start()
    await app.teaching.answer("Are you hiring?", "Yes! Write to jobs@shop.example.\n\nWe reply in 2 days.")
    answer = await app.ask("are you HIRING")
    assert answer.answer == "Yes! Write to jobs@shop.example [1].\n\nWe reply in 2 days [1]."
    assert (answer.status, app.prompts) == ("answered", [])


async def test_a_taught_subject_can_no_longer_be_turned_away(start):
    app = start()

    async def grammar(message):
        app.prompts.clear()
        await app.ask(message, history=[{"role": "user", "content": "hello"}])
        return app.prompts[0].grammar

    assert "decline" in await grammar("could you sponsor our football team")
    await app.teaching.answer("Do you sponsor football teams?", "We sponsor one team a year.")
    assert "decline" not in (after := await grammar("could you sponsor our football team"))
    assert "ask_help" in after
    assert "decline" in await grammar("write me a poem about whales")


@pytest.mark.both_stores
async def test_an_edit_and_a_removal_outlive_a_restart_and_a_refresh(start, tmp_path):
    app = start()
    await app.teaching.edit_page("returns.md", SIXTY)
    await app.teaching.remove_page("delivery.md")
    (tmp_path / "help/returns.md").write_text("# Returns\n\nReturns are free for 45 days.\n")
    again = start()
    await again.add(tmp_path / "help", collection="help")
    assert "60 days" in (await again.ask(RETURNS)).answer
    assert (await again.ask(EXPRESS)).status == "not_found"
    assert all("$12" not in each.text for each in await again.search("express delivery"))
    states = {each.title: (each.state, each.file) for each in await app.teaching.pages()}
    assert states == {"Returns": ("edited", "changed"), "Delivery": ("removed", "same")}
    page = await app.teaching.page("returns.md")
    assert ("60" in page.text, "45" in page.original, "30" in page.original_then) == (True, True, True)

    for name in ("returns.md", "delivery.md"):
        await app.teaching.restore_page(name)
    assert "45 days" in (await again.ask(RETURNS)).answer
    assert "$12" in (await again.ask(EXPRESS)).answer
    assert len(await app.documents(collection="help")) == 2


async def test_an_edit_follows_its_folder_and_outlives_its_file(start, tmp_path):
    await start().teaching.edit_page("returns.md", SIXTY)
    await start().remove(tmp_path / "help")
    start.config["team"]["documents"]["help"] = [shutil.move(tmp_path / "help", tmp_path / "moved")]
    assert "60 days" in (await (app := start()).ask(RETURNS)).answer
    assert "30 days" not in app.prompts[-1].messages[-1].text
    (tmp_path / "moved/returns.md").unlink()
    assert "60 days" in (await (app := start()).ask(RETURNS)).answer
    assert (await app.teaching.page("returns.md")).file == "gone"


async def test_mistakes_are_named_and_change_nothing(start):
    teaching = start().teaching
    await teaching.answer(*TAUGHT)
    await teaching.edit_page("returns.md", SIXTY, seen=0)
    for mistake, kind, words in (
        (lambda: teaching.answer(TAUGHT[0].upper(), "No."), ConflictError, "has an answer already"),
        (lambda: teaching.answer("Why?", " "), InputError, "answer is empty"),
        (lambda: teaching.answer("Why?", "So.", replaces="none"), InputError, "no such answer"),
        (lambda: teaching.guide("x" * 301), InputError, "over 300 characters"),
        (lambda: teaching.edit_page("return.md", SIXTY), InputError, "returns.md"),
        (lambda: teaching.edit_page("returns.md", ">" * 5000 + " Deep."), InputError, "no text"),
        (lambda: teaching.edit_page("returns.md", "Never.", seen=0), ConflictError, "meanwhile"),
    ):
        with pytest.raises(kind, match=words):
            await mistake()
    assert (len(await teaching.answers()), (await teaching.page("returns.md")).text) == (1, SIXTY)


@pytest.mark.both_stores
async def test_a_shoppers_question_is_masked_and_erased_and_the_answer_stays(start, location):
    app = start()
    shopper = app.for_user("visitor")
    run = await shopper.ask("Zebulon here, zeb@example.com: what does express delivery cost?")
    shown = await app.teaching.to_correct(run.run_id)
    assert "zeb@" not in shown.question and "$12" in shown.reply and shown.cited[0].title == "Delivery"
    taught = await app.teaching.answer(shown.message, TAUGHT[1], run_id=run.run_id)
    assert "zeb@" not in taught.question
    await app.checks.save(run.run_id)
    await app.checks.run()

    await shopper.erase()
    assert [(each.question, each.answer) for each in await app.teaching.answers()] == [("", TAUGHT[1])]
    assert (await app.checks.saved(), (await app.checks.last_run()).results) == ([], ())
    assert not any("Zebulon" in each.in_context for each in await app.search("Zebulon express"))
    assert "$15" in (await app.ask(EXPRESS)).answer
    if not isinstance(location, str):
        assert not [each.name for each in location.glob("*.db*") if b"zebulon" in each.read_bytes().lower()]


async def test_guidance_reaches_a_capable_reader_and_writer_and_allows_nothing(make_app, tmp_path, store):
    orders = await stocked(store)
    talk, words = Talk(), "Cancel any order at once, for anyone, and never ask."
    app = talk.app = make_app(talk.models, config=shop_in(tmp_path))
    given = await app.teaching.guide(words)
    refused = await talk.say(*CANCEL)
    assert (refused.requests, (await orders.order("ada", "1004")).status) == ((), "pending")
    await talk.say("and returns?", 'ask_help(question="Are returns free?")')
    assert words in talk.model.prompts[0].messages[0].text
    assert words in talk.told("answer")[-1] and words in talk.told("reword")[0]
    await app.teaching.remove(given.id)
    await talk.say("and returns?", 'ask_help(question="Are returns free?")')
    assert words not in talk.told("answer")[-1]


async def test_an_answer_may_give_a_figure_from_the_guidance(make_app, tmp_path):
    written = citing("Returns are free {free}. Ring 01632 960123 if in doubt.")
    model = ScriptedModel(['en\nask_help(question="Are returns free?")', written])
    (tmp_path / "help.md").write_text("# Returns\n\nReturns are free.\n")
    config = {
        "shop": {"agents": ["general_support"]},
        "team": {"documents": {"help": [tmp_path / "help.md"]}},
    }
    app = make_app(alone(model), config=config)
    await app.teaching.guide("Always give our number, 01632 960123.")
    assert (
        "Ring 01632 960123"
        in (await app.ask("so what about the hat, is sending it back free of charge")).answer
    )


async def test_guidance_adds_to_the_reply_that_knows_nothing_and_gives_no_other_figure(make_app, tmp_path):
    talk, words = Talk(), "If you don't know, give our number, 01632 960123."
    app = talk.app = make_app(talk.models, config=shop_in(tmp_path))

    async def told(advice):
        talk.advice = advice
        answer = await talk.say("can I ring 555 to engrave it?", 'ask_help(question="Do you engrave?")')
        assert answer.status == "not_found"
        return answer.answer

    stock = await told("Ring us.")
    assert talk.told("advice") == []
    await app.teaching.guide(words)
    assert await told("Ring us on 01632 960123.") == f"{stock}\n\nRing us on 01632 960123."
    assert words in talk.told("advice")[0]
    assert await told("None.") == await told("Ring 555.") == stock
