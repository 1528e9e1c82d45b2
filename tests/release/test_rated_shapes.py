"""0.1.0 kept a rated plan under the shape of its question."""

import json

import pytest

from planhop.core.plan_parse import parse_plan
from planhop.core.scope import Scope
from planhop.memory.sql import SqlMemory
from tests.fakes import HashEmbedder
from tests.release import dumps

ROWS = [
    (
        ["refund", [0, "number"], "on", [1, "code INV-0"]],
        'E1 = refund(order="⟨1⟩", amount="⟨0#⟩")',
        "rated",
    ),
    ([[0, "code T-0"], "s", "state", "[", "now", "]"], 'E1 = ticket("⟨0⟩")', "rated"),
    (["sales", "of", "Müller AG", "in", [0, "year"]], "E1 = What did Müller AG sell in ⟨0⟩?", "rated"),
    (["sales", "of", "Müller AG", "in", [0, "number"]], "E1 = Which sales are in ⟨0⟩?", "rated"),
    (["many", [6, "name"]], "E1 = Who is ⟨6⟩?", "rated"),
    ([], "E1 = Why?", "rated"),
    (["who", "runs", [0, "name"]], "E1 = What does ⟨0⟩ earn?", "corrected"),
    (["who", "owns", [0, "name"]], "E1 = Who owns ⟨0⟩?", "checked"),
]


@pytest.mark.both_stores
async def test_a_rated_shape_becomes_an_example_and_every_row_stays(location, store):
    dumps.restore("0.1.0", location)
    for number, (words, plan, origin) in enumerate(ROWS):
        shape = json.dumps([1, *words], ensure_ascii=False)
        values = f"'default', 'ann', 'r{number}', '{shape}', '{plan}', '{origin}'"
        columns = 'brand, "user", run_id, shape, plan, origin'
        dumps.execute(location, "memory", f"INSERT INTO plans ({columns}) VALUES ({values})")
    before = dumps.contents(location)["memory", "plans"]

    plans, ann = SqlMemory(store, HashEmbedder()).plans, Scope(user="ann")
    assert [(each.question, str(parse_plan(each.plan))) for each in await plans.all(ann)] == [
        ("refund 2001 on Bravo (like INV-0)", 'E1 = refund(order="Bravo", amount=2001)'),
        ("Alpha (like T-0)'s state [ now ]", 'E1 = ticket("Alpha")'),
        ("sales of Müller AG in 2001", "E1 = What did Müller AG sell in 2001?"),
    ]
    after = dumps.contents(location)["memory", "plans"]
    assert {row[:6] for row in before} <= {row[:6] for row in after}
    await plans.retire(ann, "Refund 30 on INV-7", "r0")
    assert len(await plans.all(ann)) == 2
