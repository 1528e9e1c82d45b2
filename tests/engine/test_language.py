"""The plan language, as it runs."""

import pytest

from planhop.core.errors import PlanError
from planhop.core.tool import Outcome, Tool
from tests.engine.kit import ORDERS, journalled, last_source, statuses, then_content, values


@pytest.fixture
def run(make_app, shop):
    async def run(*lines, tools=()):
        app = make_app(tools=[*shop.tools, *tools])
        answer = await app.ask("Well?", plan="\n".join(lines), strategy="rewoo")
        return answer, await statuses(app, answer), await values(app, answer)

    return run


async def test_e1_and_e10_each_get_their_own_value(run):
    _, _, got = await run(*(f'E{n} = echo("<{n}>")' for n in range(1, 12)), 'E12 = echo("#E1 #E10 #{E1}0")')
    assert got["E12"] == "<1> <10> <1>0"


async def test_only_the_plans_own_references_are_filled_and_only_once(run):
    _, _, got = await run(r'E1 = echo("see \#E2 for $2 or \\1")', 'E2 = echo("x")', 'E3 = echo("#E1, #E2")')
    assert got["E3"] == r"see #E2 for $2 or \1, x"


async def test_a_question_that_looks_like_a_reference_stays_text(make_app, notes):
    app = make_app(lambda _: "no plan")
    await app.add(notes)
    answer = await app.ask("Is #E1 worth $2?", strategy="rewoo")
    (started,) = await journalled(app, answer, "step_started")
    assert started.arguments == {"question": "Is #E1 worth $2?"}


async def test_fields_filter_best_and_for_each(run):
    answer, _, got = await run(
        "E1 = orders()",
        'E2 = filter(#E1, "status", "==", "Pending")',
        'E3 = best(#E2, "total", "smallest")',
        'E4 = echo("order #item.id") for each #E2',
        "E5 = echo(#item.id) for each #E1 if #item.total > 20",
        'E6 = echo("#E3.id #E1[-1].id #E1.id")',
        'E7 = best(#E1, "placed", "largest")',
        'E8 = filter(#E1, "coupon", "==", "TEN")',
    )
    assert answer.status == "answered"
    assert (got["E2"], got["E3"], got["E7"], got["E8"]) == (ORDERS[::2], ORDERS[2], ORDERS[0], [ORDERS[1]])
    assert (got["E4"], got["E5"]) == (["order A1", "order A3"], ["A1", "A2"])
    assert got["E6"] == "A3 A3 A1, A2, A3"


@pytest.mark.parametrize(
    ("first", "clause", "status"),
    [
        ('echo("yes")', "if #E1", "done"),
        ('echo("No.")', "if #E1", "skipped"),
        ('echo("1,200")', "if #E1 > 999", "done"),
        ('echo("3 March 2019")', 'if #E1 > "2020-01-01"', "skipped"),
        ('echo("5 km")', 'if #E1 > "12 km"', "failed"),
        ('echo("Dark Blue")', 'if #E1 contains "blue"', "done"),
        ("orders()", "if #E1[0].totl > 1", "failed"),
        ("nothing()", "if not #E1", "done"),
        ("nothing()", "after #E1", "done"),
        ("broken()", "if not #E1", "blocked"),
        ("broken()", "after #E1", "blocked"),
    ],
)
async def test_conditions(run, first, clause, status):
    _, ended, _ = await run(f"E1 = {first}", f'E2 = echo("go") {clause}')
    assert ended["E2"] == status


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        ('echo("blue")', "echo(#E1)", "blue"),
        ('echo("blue")', "nothing()", "black"),
        ('echo("no")', 'echo("blue") if #E1', "black"),
        ("nothing()", "echo(#E1)", "black"),
        ("broken()", "echo(#E1)", None),
    ],
)
async def test_or_takes_the_first_value_and_never_hides_an_error(run, first, second, value):
    _, _, got = await run(f"E1 = {first}", f"E2 = {second}", 'E3 = echo("black")', "E4 = echo(#E2 or #E3)")
    assert got.get("E4") == value


async def test_or_passes_over_a_field_that_is_left_out(run):
    _, _, got = await run("E1 = orders()", "E2 = echo(#E1[0].coupon or #E1[1].coupon)")
    assert got["E2"] == "TEN"


async def test_a_for_each_whose_every_item_fails_is_an_error_and_no_no(run):
    _, ended, _ = await run(
        "E1 = orders()", "E2 = broken(#item.id) for each #E1", 'E3 = echo("a") if not #E2'
    )
    assert (ended["E2"], ended["E3"]) == ("failed", "blocked")


async def test_an_item_that_fails_is_owned_up_to(run):
    async def half(number: int) -> float:
        return 1 / number

    answer, _, got = await run(
        'E1 = filter([1, 0, 2], "", ">=", 0)', "E2 = half(#item) for each #E1", tools=[half]
    )
    assert got["E2"] == [1, 0.5]
    assert answer.status == "partial"


@pytest.mark.parametrize(
    ("result", "value"),
    [(Outcome(value=[float("nan"), "a\ud800"]), [None, "a?"]), ("no outcome", None)],
)
async def test_a_value_that_json_cant_hold(run, result, value):
    async def call(arguments, context):
        return result

    _, ended, got = await run("E1 = odd()", tools=[Tool("odd", "", {"type": "object"}, call)])
    assert (ended["E1"], got.get("E1")) == ("done" if value else "failed", value)


FAULTY = [
    "E1 = ",
    "E1 = ecko('a')",
    "E1 = echo(#E1)",
    "E1 = echo(#E2)\nE2 = echo(#E1)",
    "E1 = echo()",
    "Hello.",
]


@pytest.mark.parametrize("faulty", FAULTY)
async def test_a_models_bad_plan_is_repaired_before_anything_runs(make_app, shop, faulty):
    app = make_app(
        then_content(faulty, '<think>E9 = no</think>```\nE1 = echo("good")\n```'), tools=shop.tools
    )
    answer = await app.ask("Well?")
    assert [made.source for made in await journalled(app, answer, "plan_made")] == ["repaired"]
    assert shop.calls == ["good"]


async def test_no_plan_falls_back_to_a_search_or_else_fails_honestly(make_app, shop, notes):
    def model(prompt):
        is_asked = prompt.grammar and "Request: Who founded" in prompt.messages[-1].text
        return last_source(prompt, "founded") if is_asked else ""

    app = make_app(model, tools=shop.tools)
    assert (await app.ask("Who founded Alder Mill?")).status == "failed"
    await app.add(notes)
    answer = await app.ask("Who founded Alder Mill?")
    assert [made.source for made in await journalled(app, answer, "plan_made")] == ["fallback"]
    assert (answer.status, answer.answer) == ("answered", "Alder Mill was founded by Greta Holm [1].")
    missing = await app.ask("What do zebras eat?")
    assert (missing.status, missing.short_answer) == ("not_found", "")


async def test_a_persons_bad_plan_starts_no_run(make_app, shop):
    app = make_app(tools=shop.tools)
    with pytest.raises(PlanError, match=r"line 2: .*did you mean 'echo'"):
        await app.ask("Well?", plan='E1 = echo("a")\nE2 = ecko(#E1)')
    assert (await app.runs(), shop.calls) == ([], [])
