"""A row that a run has made may quote whatever the run could read, so it keeps the run's grants.

Its column is `granted TEXT NOT NULL DEFAULT ''`, and it is shown only to a scope that covers them.
"""

import json
from collections.abc import Mapping

from planhop.core.scope import Access, Scope
from planhop.store.database import Connection


def columns_of(scope: Scope) -> dict[str, str]:
    """The values for `:brand`, `:user` and `:granted`."""
    granted = json.dumps(sorted(scope.granted)) if scope.granted else ""
    return {"brand": scope.brand, "user": scope.user, "granted": granted}


def grants_in(column: str) -> frozenset[str]:
    return frozenset(json.loads(column) if column else ())


def covered(
    db: Connection, access: Access, scope: Scope, rows: str, given: Mapping[str, object]
) -> tuple[str, dict[str, object]]:
    """A condition for those of `rows` that `scope` may see, and the values of the statement that has it.

    `rows` is a table with a condition on the scope or on `given`, as in `runs WHERE brand = :brand`.
    """
    values, allowed = {**given, **columns_of(scope)}, ["''"]
    if access.table_of(scope.brand) is not None:
        for (column,) in db.execute(
            f"SELECT DISTINCT granted FROM {rows} AND granted != ''", values
        ).fetchall():
            if access.covers(scope, grants_in(column)):
                values[name := f"granted_{len(allowed)}"] = column
                allowed.append(f":{name}")
    return f"granted IN ({', '.join(allowed)})", values
