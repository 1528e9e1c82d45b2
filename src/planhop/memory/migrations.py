"""Version 2 of the memory: a plan is kept with its question, where version 1 kept the question's shape.

A shape is JSON, as `[1, "who", "founded", [0, "name"]]`, and its plan has ⟨0⟩, or "⟨0#⟩" for a number.
Each rated shape stays under another origin, and gains a copy with made-up values in its slots.
"""

from collections.abc import Iterator

_NAMES = ("Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot")
_RATED = "origin = 'rated' AND substr(shape, 1, 2) = '[1'"


def _filling_slots() -> Iterator[str]:
    for slot, name in enumerate(_NAMES):
        kinds = {"name": name, "quoted": name, "day": name, "number": 2001 + slot, "year": 2001 + slot}
        fillings = [(f'[{slot}, "{kind}"]', f'"{value}"', value) for kind, value in kinds.items()]
        for old, new, value in (*fillings, (f'[{slot}, "code ', f'"{name} (like ', name)):
            yield f"""UPDATE examples SET shape = replace(shape, '{old}', '{new}'),
                plan = replace(replace(plan, '"⟨{slot}#⟩"', '{value}'), '⟨{slot}⟩', '{value}')
                WHERE replace(shape, '{old}', '') != shape"""


VERSION_2 = (
    f"CREATE TABLE examples AS SELECT * FROM plans WHERE {_RATED}",
    f"UPDATE plans SET origin = 'rated shape' WHERE {_RATED}",
    *_filling_slots(),
    """UPDATE examples SET shape = replace(replace(shape, '"], "', ')", "'), '"]]', ')"]')""",
    """INSERT INTO plans (brand, user, run_id, shape, plan, origin)
        SELECT brand, user, run_id,
            replace(replace(substr(shape, 6, length(shape) - 7), '", "', ' '), ' s ', '''s '), plan, origin
        FROM examples WHERE shape != '[1]' AND replace(plan, '⟨', '') = plan
        ORDER BY position ON CONFLICT DO NOTHING""",
    "DROP TABLE examples",
)
