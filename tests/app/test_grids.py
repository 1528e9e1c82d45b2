import re
from pathlib import Path

import pytest

from planhop import Blocked, Guardrail, InputError
from planhop.core.errors import ModelError
from tests.scripts import citing, text_of

pytestmark = pytest.mark.both_stores

FILES = {
    "hull.md": "# Hull depot\n\nThe rent is 4,000 euros. The manager is Omar Haddad.\n",
    "york.md": "# York depot\n\nThe rent is 2,500 euros.\n",
}
RENT, MANAGER = "What is the rent?", "Who is the manager?"
PATTERNS = {RENT: r"rent is ([\d,]+ euros)", MANAGER: r"manager is (\w+ \w+)"}


def reading(prompt):
    text, lines = prompt.messages[-1].text, []
    for number, question in re.findall(r"(?m)^(\d+)\. (.*)", text):
        found = re.search(PATTERNS[question], text)
        lines.append(f"{number}. {found[1]} {{{found[1]}}}" if found else f"{number}. not stated")
    return citing("\n".join(lines))(prompt)


def values(grid):
    return {row.document: [*map(str, row.cells)] for row in grid.rows}


async def test_each_cell_has_a_cited_value_or_is_not_stated(over):
    app, _ = await over(FILES, reading, reading)
    told = []
    grid = await app.grid([RENT, MANAGER], on_cell=lambda *cell: told.append(cell))
    assert values(grid) == {
        "hull.md": ["4,000 euros", "Omar Haddad"],
        "york.md": ["2,500 euros", "not stated"],
    }
    [citation] = grid.rows[1].cells[0].citations
    assert (citation.document, "2,500" in citation.quote) == ("york.md", True)
    assert (grid.usage.model_calls, len(told)) == (2, 4)


async def test_only_a_changed_document_or_column_is_worked_out_again(over):
    app, model = await over(FILES, *[reading] * 5)
    await app.grid(RENT)
    assert (await app.grid(RENT)).usage.model_calls == 0
    await app.grid([MANAGER, RENT])
    assert RENT not in text_of(model.prompts[-1])
    Path("york.md").write_text("# York depot\n\nThe rent is 2,700 euros.\n")
    await app.add(list(FILES))
    grid = await app.grid([MANAGER, RENT])
    assert (grid.usage.model_calls, values(grid)["york.md"]) == (1, ["not stated", "2,700 euros"])


async def test_one_changed_record_of_a_file_is_one_row_to_work_out(over):
    rows = '{"id": "a", "text": "The rent is 10 euros."}\n{"id": "b", "text": "The rent is %d euros."}\n'
    app, _ = await over({"depots.jsonl": rows % 20}, *[reading] * 3)
    await app.grid(RENT)
    Path("depots.jsonl").write_text(rows % 30)
    await app.add("depots.jsonl")
    grid = await app.grid(RENT)
    assert (grid.usage.model_calls, [*values(grid).values()]) == (1, [["10 euros"], ["30 euros"]])


async def test_what_was_filled_before_a_failure_is_kept(over):
    def down(prompt):
        raise ModelError("the model is down")

    app, _ = await over(FILES, reading, down, reading)
    with pytest.raises(ModelError):
        await app.grid(RENT)
    grid = await app.grid(RENT)
    assert (grid.usage.model_calls, [*values(grid).values()]) == (1, [["4,000 euros"], ["2,500 euros"]])


async def test_a_wrong_figure_gets_one_repair_and_is_never_shown(over):
    wrong = citing("1. 4,500 euros {rent}")
    app, model = await over({"hull.md": FILES["hull.md"]}, wrong, wrong, wrong, reading)
    [cell] = (await app.grid(RENT)).rows[0].cells
    assert (cell.status, cell.value, "4,500" in text_of(model.prompts[1])) == ("failed", "", True)
    assert values(await app.grid(RENT)) == {"hull.md": ["4,000 euros"]}


async def test_the_model_may_search_a_long_document_again(over):
    filler = "".join(
        f"## Part {n}\n\nWhat the rent is for is told in part {n}. {'Lorem ipsum. ' * 30}\n\n"
        for n in range(40)
    )
    files = {"lease.md": f"{filler}## Schedule\n\nMonthly consideration: 4,000 euros.\n"}
    app, _ = await over(
        files, "1. rent", "1. search: monthly consideration", citing("1. 4,000 euros {4,000}")
    )
    assert values(await app.grid(RENT)) == {"lease.md": ["4,000 euros"]}


async def test_a_total_over_a_sheet_comes_from_a_query(over):
    sheet = "depot,rent\n" + "".join(f"D{n},10\n" for n in range(300))
    app, _ = await over(
        {"rents.csv": sheet}, "SELECT sum(rent) FROM rents", "1. rent", citing("1. 3000 {3000}")
    )
    assert values(await app.grid("What is the total rent?")) == {"rents.csv": ["3000"]}


async def test_a_small_model_answers_a_cell_at_a_time(over):
    replies = "From [S1]: The rent is 4,000 euros.\nShort answer: 4,000 euros", "From nothing. Not found: No."
    app, _ = await over({"hull.md": FILES["hull.md"]}, *replies, capable=False)
    grid = await app.grid([RENT, "Who insures it?"])
    assert values(grid) == {"hull.md": ["4,000 euros", "not stated"]}
    assert grid.rows[0].cells[0].citations


async def test_cells_are_one_users_and_are_erased_with_them(over):
    app, _ = await over(FILES, *[reading] * 6)
    ada = app.for_user("ada")
    assert [(await each.grid(RENT)).usage.model_calls for each in (app, ada, ada)] == [2, 2, 0]
    await ada.erase()
    assert [(await each.grid(RENT)).usage.model_calls for each in (app, ada)] == [0, 2]


async def test_an_output_guardrail_holds_for_cells(over):
    class NoNames(Guardrail):
        async def on_output(self, text, scope):
            if "Omar" in text:
                raise Blocked("no names")
            return text

    app, _ = await over({"hull.md": FILES["hull.md"]}, reading, guardrails=[NoNames()])
    assert values(await app.grid([RENT, MANAGER])) == {"hull.md": ["4,000 euros", "(no names)"]}


@pytest.mark.parametrize(
    ("questions", "within", "cause"),
    [
        ([], {}, "1 to 30"),
        (["?"] * 31, {}, "1 to 30"),
        ([" "], {}, "empty"),
        (["Who?"], {"documents": "x"}, "no document"),
    ],
)
async def test_bad_input_is_named(over, questions, within, cause):
    app, _ = await over(FILES)
    with pytest.raises(InputError, match=cause):
        await app.grid(questions, within=within)
