"""What code does about a small model's weak points."""

import re

import pytest

from tests.scripts import BORN, MILL, TWO_HOPS, cited, citing, text_of

FOUNDER = 'E1 = lookup("Who founded Alder Mill?")'
LEASES = {
    "quay.md": "# Quay Street\n\nThe lease needs 90 days of notice.\n",
    "elm.md": "# Elm Row\n\nThe lease needs 30 days of notice.\n",
}


async def test_it_looks_again_for_whom_it_says_the_evidence_has_led_to(over):
    lacking = "From nothing. Not found: The documents do not say where Greta Holm was born."
    found = citing("From {Bergen}: She was born in Bergen.\nShort answer: Bergen")
    app, model = await over(MILL, f"E1 = {BORN}", lacking, found, capable=False)
    answer = await app.ask(BORN)
    assert (answer.status, answer.short_answer, cited(answer)) == ("answered", "Bergen", {"greta.md"})
    assert "do not say" not in answer.answer
    model.assert_done()


async def test_a_plan_that_stops_at_the_first_hop_is_seen_through(over):
    found = citing("From {Bergen}: She was born in Bergen.\nShort answer: Bergen")
    app, model = await over(MILL, FOUNDER, found, capable=False)
    events = [event async for event in app.ask(BORN)]
    asked = [event.arguments["question"] for event in events if event.type == "step_started"]
    assert asked[1:] == [f"Greta Holm: {BORN}"]
    model.assert_done()


async def test_it_does_not_look_again_when_it_names_nobody_new(over):
    lacking = "From nothing. Not found: The documents do not say who owns Alder Mill."
    app, model = await over(MILL, FOUNDER, lacking, capable=False)
    assert (await app.ask("Who owns Alder Mill?")).status == "not_found"
    model.assert_done()


async def test_a_hedge_that_cites_is_still_not_found(over):
    hedge = citing("From {founded}: Greta Holm founded it, but her age is not given.")
    app, _ = await over(MILL, FOUNDER, hedge, "Short answer: not found: no age", capable=False)
    answer = await app.ask("How old is the founder of Alder Mill?")
    assert (answer.status, answer.short_answer) == ("not_found", "")


async def test_a_name_that_no_source_has_is_never_answered(over):
    invented = citing("From {founded}: She was born in Lisbon.\nShort answer: Lisbon")
    app, _ = await over(MILL, FOUNDER, invented, capable=False)
    answer = await app.ask(BORN)
    assert answer.status == "partial"
    assert "do not mention Lisbon" in answer.answer


async def test_a_row_cannot_take_its_neighbours_figure(over):
    table = citing(
        "From {90 days}{30 days}: \n| Lease | Notice |\n|---|---|\n| Quay Street | 90 days |\n"
        "| Elm Row | 90 days |\nShort answer: none"
    )
    app, _ = await over(LEASES, 'E1 = read("lease notice")', table, table, capable=False)
    answer = await app.ask("Set out the notice of every lease")
    assert answer.status == "partial"
    assert [row[1].split(" [")[0] for row in answer.blocks[0].rows] == ["90 days", "?"]


async def test_tables_are_not_offered_where_prose_fits_far_better(over):
    files = MILL | {"sales.csv": "month,bales\nMay,120\nJune,80\n"}
    app, model = await over(files, FOUNDER, "From nothing. Not found: They do not say.", capable=False)
    await app.ask("Who founded Alder Mill?")
    assert "sales(" not in text_of(model.prompts[0])
    assert "tables(" not in model.prompts[0].grammar


async def test_a_name_from_a_source_that_it_did_not_point_at_is_cited_all_the_same(over):
    reply = citing("From {founded}: The founder, Greta Holm, was born in Bergen.\nShort answer: Bergen")
    app, _ = await over(MILL, TWO_HOPS, reply, capable=False)
    assert cited(await app.ask(BORN)) == {"mill.md", "greta.md"}


@pytest.mark.parametrize(
    ("bands", "asked", "shown"),
    [
        (("Under $50", "$50.01—150.00", "$150.01—400", "Over $400"), "a $90 order", {"$12"}),
        (("Under $50", "$50.01—150.00", "$150.01—400", "Over $400"), "20 dollars of goods", {"$11"}),
        (("bis 2 kg", "2 - 5 kg", "5 - 10 kg", "ab 10 kg"), "12000 g", {"$14"}),
        (("bis 2 kg", "2 - 5 kg", "5 - 10 kg", "ab 10 kg"), "5 kg", None),
    ],
)
async def test_of_a_table_of_bands_it_is_shown_the_row_that_holds_the_figure(over, bands, asked, shown):
    rows = "".join(f"| {band} | ${charge} |\n" for charge, band in enumerate(bands, 11))
    files = {"post.md": f"# Postage\n\n| Band | Postage |\n|---|---|\n{rows}"}
    app, model = await over(files, "From nothing. Not found: No.", capable=False)
    await app.ask(question := f"What is the postage for {asked}?", plan=f"E1 = {question}")
    seen = set(re.findall(r"\$1[1-4]\b", model.prompts[0].messages[-1].text))
    assert seen == shown if shown else len(seen) > 1


@pytest.mark.parametrize(
    ("question", "told"),
    [("Wer hat die alte Mühle eigentlich gegründet?", ["German"]), ("Who founded Alder Mühle?", [])],
)
async def test_it_is_told_which_language_to_answer_in(over, question, told):
    app, model = await over(MILL, "From nothing. Not found: No.", capable=False)
    await app.ask(question, plan=FOUNDER)
    assert re.findall(r"Answer in (\w+)\.", model.prompts[0].messages[-1].text) == told
