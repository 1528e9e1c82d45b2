"""A status comes from the run's record as well as from what the model says."""

import pytest

from planhop import Budget, ToolError
from tests.scripts import BORN, MILL, TWO_HOPS, citing

ORDERS = {"orders.csv": "Order,Amount\n" + "".join(f"A{n},{n * 111}\n" for n in range(1, 7))}
THREE_ROWS = {"tools": {"tables": {"max_rows": 3}}}


@pytest.mark.parametrize(
    ("capable", "replies"),
    [
        (True, ["Not found: Sie nennen keinen Preis."]),
        (False, ["E1 = What did Alder Mill cost?", "From nothing. Not found: Sie nennen keinen Preis."]),
    ],
)
async def test_what_the_documents_do_not_say_is_not_found_with_the_nearest_places(over, capable, replies):
    app, _ = await over(MILL, *replies, capable=capable)
    answer = await app.ask("Was kostete Alder Mill?")
    assert (answer.status, answer.short_answer) == ("not_found", "")
    assert answer.answer.startswith("Sie nennen keinen Preis.\n\nNearest places to look:\n\n- mill.md")
    assert answer.citations[0].document == "mill.md"


async def test_a_model_is_told_when_only_some_documents_were_chosen(over):
    app, model = await over(MILL | {"other.md": "Birch sold kettles."}, *["Not found: No price."] * 2)
    await app.ask("What did Alder Mill cost?", within={"documents": "mill.md"})
    await app.ask("What did Alder Mill cost?")
    assert ["others can't be read" in each.messages[-1].text for each in model.prompts] == [True, False]


async def test_a_guess_is_no_answer_if_the_model_finds_none(over):
    app, _ = await over(MILL, f"{TWO_HOPS}\nE3 = How large is #E2?", "Not found: They give no size.")
    answer = await app.ask("How large is the town of Alder Mill's founder?")
    assert (answer.status, answer.short_answer) == ("not_found", "")


@pytest.mark.parametrize("capable", [True, False])
async def test_a_guess_is_no_answer_if_no_model_gets_to_read_it(over, capable):
    app, _ = await over(MILL, f"{TWO_HOPS}\nE3 = How large is #E2?", capable=capable)
    answer = await app.ask(BORN, budget=Budget(tokens=10))
    assert (answer.status in ("partial", "not_found"), answer.short_answer) == (True, "")
    assert "Bergen" not in answer.answer


async def test_a_name_from_nowhere_is_sent_back_and_then_marked(over):
    app, model = await over(MILL, "Zed Quill built it.", "Zed Quill built it.")
    answer = await app.ask("Who built Alder Mill?")
    model.assert_done()
    assert (answer.status, answer.citations) == ("partial", ())
    assert answer.answer.endswith("This answer cites no source.")


async def test_small_talk_needs_no_source(over):
    app, _ = await over(MILL, "No sources: You are welcome!")
    answer = await app.ask("Thanks")
    assert (answer.status, answer.answer, answer.citations) == ("answered", "You are welcome!", ())


async def test_a_part_that_the_model_could_not_answer_is_named(over):
    app, _ = await over(MILL, citing("Greta Holm did {founded}.\nMissing: the year"))
    answer = await app.ask("Who founded Alder Mill, and when?")
    assert (answer.status, answer.unknown) == ("partial", ("the year",))
    assert answer.answer == "Greta Holm did [1].\n\nI could not find out:\n\n- the year"


async def test_an_answer_from_cut_rows_is_partial(over):
    replies = 'E1 = tables("SELECT amount FROM orders")', citing("They are 111, 222 and 333 {SELECT}.")
    app, _ = await over(ORDERS, *replies, config=THREE_ROWS)
    answer = await app.ask("List the amounts")
    assert answer.status == "partial"
    assert "only the first 3 of " in answer.answer


@pytest.mark.parametrize("rows", ["#E1", "#E2"])
async def test_a_sum_over_cut_rows_gives_no_figure(over, rows):
    plan = 'E1 = tables("SELECT amount FROM orders")\nE2 = filter(#E1, "", ">", 0)\n'
    plan += f'E3 = calculate("sum({rows})")'
    app, _ = await over(ORDERS, capable=False, config=THREE_ROWS)
    answer = await app.ask("What is the total?", plan=plan)
    assert (answer.status, answer.short_answer) == ("partial", "")
    assert "666" not in answer.answer


async def test_an_answer_that_lost_items_of_a_list_is_partial_whatever_the_model_says(over):
    def skus() -> list[str]:
        return ["A1", "B2"]

    def price(sku: str) -> int:
        if sku == "B2":
            raise ToolError("B2 is withdrawn")
        return 55

    replies = "E1 = skus()\nE2 = price(#item) for each #E1", citing("All cost 55 {55}.")
    app, _ = await over({}, *replies, tools=[skus, price])
    answer = await app.ask("What do they cost?")
    assert (answer.status, answer.unknown) == ("partial", ("B2 is withdrawn",))


async def test_a_result_that_the_model_had_no_room_for_is_partial(over):
    def parts() -> list[str]:
        return [f"Widget {n}" for n in range(100, 900)]

    app, _ = await over({}, citing("There is Widget 100 {Widget 100}."), tools=[parts], window=3000)
    answer = await app.ask("List the parts", plan="E1 = parts()")
    assert answer.status == "partial"
    assert "room for only a part" in answer.answer


async def test_of_many_long_reports_only_the_one_that_the_request_names_is_read(over):
    firms = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine"]
    parts = "".join(
        f"## Part {number}\n\nThe annual accounts of depot {number}.\n\n" for number in range(100)
    )
    files = {f"{firm}.md": f"{parts}Signed at {firm}." for firm in firms}
    app, model = await over(files, 'E1 = read("annual accounts")', "Not found: No profit is given.")
    await app.ask("What profit did Pine make?")
    shown = model.prompts[-1].messages[-1].text
    assert [firm for firm in firms if f"] {firm}.md" in shown] == ["pine"]
