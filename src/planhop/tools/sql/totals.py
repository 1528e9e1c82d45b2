"""Refuses a SUM or an AVG that adds across currencies or units, or over rows that a join repeats.

Each doubt becomes a query over the total's own rows and groups, so a total that happens to be right runs.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.merge_subqueries import merge_subqueries
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from planhop.core.units import CURRENCIES
from planhop.tools.sql.database import QueryError, Rows, SlowQueryError
from planhop.tools.sql.schema import Column, Schema, Table, spelled

_MOST_TOTALS = 200
_ROW = "planhop_row"


def require_sound_totals(query: exp.Expr, schema: Schema, run: Callable[[str], Rows]) -> None:
    """`query` has been checked, and `run` reads the same database."""
    for probe, complaint in _doubts(query, schema).items():
        try:
            found = run(probe).rows
        except SlowQueryError as error:
            raise QueryError(f"{error} as its total was checked; narrow it") from None
        except QueryError:  # a shape of query that can't be taken apart
            continue
        if found:
            raise QueryError(complaint)


def _doubts(query: exp.Expr, schema: Schema) -> dict[str, str]:
    """Queries that give a row if a total is wrong, each with what to say then."""
    count = sum(map(_is_total, query.walk()))
    if count > _MOST_TOTALS:
        raise QueryError(f"the query has over {_MOST_TOTALS} totals; ask for fewer")
    doubts: dict[str, str] = {}
    with suppress(SqlglotError, RecursionError):
        for total in _totals(_plain(query, schema), schema) if count else ():
            for probe, complaint in (*total.mixed(), *total.repeated()):
                doubts[probe.sql(schema.dialect)] = complaint
    return doubts


def _plain(query: exp.Expr, schema: Schema) -> exp.Expr:
    """With each column's table named, and without the subqueries that only pass rows on."""

    def name(text: str) -> str:
        return exp.to_identifier(text, quoted=True).sql(schema.dialect)

    tables: dict[str, object] = {
        name(table.name): {name(column.name): "unknown" for column in table.columns}
        for table in schema.tables.values()
    }
    named = qualify(query.copy(), dialect=schema.dialect, schema=tables, validate_qualify_columns=False)
    return merge_subqueries(named)


def _totals(query: exp.Expr, schema: Schema) -> Iterator["_Total"]:
    for scope in traverse_scope(query):
        if isinstance(select := scope.expression, exp.Select):
            calls = [each for each in select.walk() if _is_total(each) and each.parent_select is select]
            yield from (_Total(call, select, scope, schema) for call in calls)


def _is_total(node: exp.Expr) -> bool:
    is_sqlites = isinstance(node, exp.Anonymous) and node.name.lower() == "total" and bool(node.expressions)
    return is_sqlites or isinstance(node, exp.Sum | exp.Avg)


@dataclass(frozen=True)
class _Total:
    call: exp.Expr
    select: exp.Select
    scope: Scope
    schema: Schema

    @property
    def _argument(self) -> exp.Expr:
        argument = self.call.expressions[0] if isinstance(self.call, exp.Anonymous) else self.call.this
        return argument.expressions[0] if isinstance(argument, exp.Distinct) else argument  # type: ignore[no-any-return]

    def mixed(self) -> Iterator[tuple[exp.Select, str]]:
        for measure, amount, beside in _measures(self._argument, self.scope, self.schema):
            inner = self._argument.find(exp.AggFunc)  # as in SUM(SUM(x)) OVER ()
            value = inner.this if inner and inner.parent_select is self.select else self._argument
            kinds = exp.Count(this=exp.Distinct(expressions=[measure]))
            name = spelled(beside.name)
            yield (
                self._rows().where(exp.paren(value).neq(0)).having(kinds > 1),
                f"{spelled(amount.name)} is in several currencies or units, which can't be added up or "
                f"averaged together; select {name} and GROUP BY it, or keep one {name} in WHERE, or "
                f"convert each with a CASE on {name}",
            )

    def repeated(self) -> Iterator[tuple[exp.Select, str]]:
        sources = self.scope.selected_sources
        own = {column.table for column in _amounts(self._argument)} & {*sources}
        if not own or self._argument.find(exp.AggFunc) or self._keys_fix_the_others(own):
            return
        probe = self._rows().where(exp.paren(self._argument).is_(exp.null()).not_())
        if isinstance(self.call, exp.Sum) and self._argument.find(exp.Case, exp.If):
            probe = probe.where(exp.paren(self._argument).neq(0))
        for alias in sorted(own):
            probe = probe.group_by(*self._identity(probe, alias))
        names = ", ".join(spelled(t.name if (t := _table(self.scope, a, self.schema)) else a) for a in own)
        yield (
            probe.having(exp.Count(this=exp.Star()) > 1),
            f"the join repeats rows of {names}, so a SUM or AVG counts them more than once; total each "
            "table in a subquery of its own and join those, or filter with IN (SELECT ...) in place of the "
            "join. If a value is meant to count for each row of the other table, select from that table "
            "alone, and fetch the value inside the total: SUM((SELECT ... WHERE ...))",
        )

    def _rows(self) -> exp.Select:
        """A row for each group that the total is taken over."""
        probe = exp.select("1").limit(1)
        for part in ("from_", "joins", "laterals"):
            node = self.select.args.get(part)
            probe.set(
                part, [each.copy() for each in node] if isinstance(node, list) else node and node.copy()
            )
        groups = list(self._groups())
        for test in _conjuncts(self.select.args.get("where")):
            if not self._looks_out(test):
                probe = probe.where(test.copy())
            elif isinstance(test, exp.EQ):  # the subquery runs once for each such value
                groups += [side for side in (test.left, test.right) if not self._looks_out(side)]
        if isinstance(self.call.parent, exp.Filter):
            probe = probe.where(self.call.parent.expression.this.copy())
        for test in _conjuncts(self.select.args.get("having")):
            if not any(map(_is_total, test.walk())) and not test.find(exp.Count) and not self._window:
                probe = probe.having(test.copy())
        if visible := [cte.copy() for cte in _ctes_before(self.select)]:
            recursive = any(each.args.get("recursive") for each in self.select.root().find_all(exp.With))
            probe.set("with_", exp.With(expressions=visible, recursive=recursive))
        groups = [each.copy() for each in groups if each.find(exp.Column)]
        # SQLite takes no HAVING of a query that has neither groups nor an aggregate to give.
        return probe.select(exp.Count(this=exp.Star()), append=False).group_by(*groups)

    @property
    def _window(self) -> exp.Window | None:
        above = self.call.parent.parent if isinstance(self.call.parent, exp.Filter) else self.call.parent
        return above if isinstance(above, exp.Window) else None

    def _groups(self) -> Iterator[exp.Expr]:
        if window := self._window:
            named = [each for each in self.select.args.get("windows") or () if each.name == window.alias]
            for each in (window, *named):
                yield from each.args.get("partition_by") or ()
        elif group := self.select.args.get("group"):
            for each in group.iter_expressions():
                nested = isinstance(each, exp.Rollup | exp.Cube | exp.GroupingSets)
                yield from each.find_all(exp.Column) if nested else [each]

    def _looks_out(self, node: exp.Expr) -> bool:
        inside = {each.alias_or_name for each in node.find_all(exp.Table, exp.Subquery)}
        known = {"", *inside, *self.scope.selected_sources}
        return any(column.table not in known for column in node.find_all(exp.Column))

    def _keys_fix_the_others(self, own: set[str]) -> bool:
        """Whether every other table is joined by its whole primary key, which needs no look at the data."""
        joins = self.select.args.get("joins") or ()
        tests = [test for join in joins for test in _conjuncts(join.args.get("on"))]
        pairs = [
            (one, other)
            for test in (*tests, *_conjuncts(self.select.args.get("where")))
            if isinstance(test, exp.EQ)
            for one, other in ((test.left, test.right), (test.right, test.left))
            if isinstance(one, exp.Column) and isinstance(other, exp.Column)
        ]
        fixed = set(own)
        for _ in joins:
            for alias in self.scope.selected_sources:
                table = _table(self.scope, alias, self.schema)
                given = {a.name.lower() for a, b in pairs if a.table == alias and b.table in fixed}
                if table and table.key and {name.lower() for name in table.key} <= given:
                    fixed.add(alias)
        return fixed >= {*self.scope.selected_sources}

    def _identity(self, probe: exp.Select, alias: str) -> list[exp.Column]:
        """What tells the rows of one source apart. Those of a source with no key are numbered."""
        if (table := _table(self.scope, alias, self.schema)) and table.key:
            return [exp.column(name, alias, quoted=True) for name in table.key]
        for clause in (probe.args["from_"], *probe.args.get("joins", ())):
            if clause.this.alias_or_name == alias:
                numbered = exp.select("*", f"ROW_NUMBER() OVER () AS {_ROW}").from_(clause.this)
                clause.set("this", numbered.subquery(exp.to_identifier(alias, quoted=True)))
        return [exp.column(_ROW, alias, quoted=True)]


def _conjuncts(clause: exp.Expr | None) -> list[exp.Expr]:
    if isinstance(clause, exp.Where | exp.Having | exp.Paren):
        return _conjuncts(clause.this)
    if isinstance(clause, exp.And):
        return [*_conjuncts(clause.left), *_conjuncts(clause.right)]
    return [clause] if clause else []


def _ctes_before(select: exp.Select) -> list[exp.CTE]:
    node: exp.Expr | None = select
    found: list[exp.CTE] = []
    while node:
        found = [*(node.ctes if isinstance(node, exp.Query) else ()), *found]
        node = node.parent
    return found


def _amounts(value: exp.Expr) -> Iterator[exp.Column]:
    """The columns that a value is worked out from, without those that only choose among values."""
    if isinstance(value, exp.Column):
        yield value
    elif not isinstance(value, exp.Predicate | exp.Query | exp.Count):
        for part in value.iter_expressions():
            if not (isinstance(value, exp.Case | exp.If) and part.arg_key == "this"):
                yield from _amounts(part)


def _table(scope: Scope, alias: str, schema: Schema) -> Table | None:
    source = scope.sources.get(alias)
    return schema.table(source.name) if isinstance(source, exp.Table) else None


def _measures(value: exp.Expr, scope: Scope, schema: Schema) -> Iterator[tuple[exp.Expr, Column, Column]]:
    """For each amount in `value` that is left as it is: its currency or unit in `scope`, and both columns."""
    for column in _amounts(value):
        source = scope.sources.get(column.table)
        if isinstance(source, Scope):
            found = _passed_up(column, source, schema)
        else:
            found = _stored_beside(column, _table(scope, column.table, schema))
        if found and not _is_converted(value, column, found[2], scope):
            yield found


def _stored_beside(column: exp.Column, table: Table | None) -> tuple[exp.Expr, Column, Column] | None:
    by_name = {each.name.lower(): each for each in table.columns} if table else {}
    amount = by_name.get(column.name.lower())
    if not (table and amount):
        return None
    if unit := by_name.get(f"{amount.name.lower()}_unit"):  # a bare number is of another kind than "5 kg"
        text = exp.cast(exp.column(unit.name, column.table, quoted=True), "text")
        return exp.Coalesce(this=text, expressions=[exp.Literal.string("")]), amount, unit
    currency = by_name.get(f"{amount.name.lower()}_currency") or _currency_next_to(amount, table)
    return (exp.column(currency.name, column.table, quoted=True), amount, currency) if currency else None


def _currency_next_to(amount: Column, table: Table) -> Column | None:
    """A file's own column of currencies is about the one number column that it touches."""
    if any(part in CURRENCIES for part in amount.name.upper().split("_")):  # as amount_usd is
        return None
    for at, column in enumerate(table.columns):
        is_added = any(f"{each.name}_currency" == column.name for each in table.columns)
        if len(column.values) > 1 and all(value in CURRENCIES for value in column.values) and not is_added:
            around = [each for each in table.columns[max(at - 1, 0) : at + 2] if each.kind == "number"]
            fractional = [each for each in around if "INT" not in each.type]
            if around == [amount] or fractional[:1] == [amount]:
                return column
    return None


def _passed_up(column: exp.Column, source: Scope, schema: Schema) -> tuple[exp.Expr, Column, Column] | None:
    """Has the subquery, and each part of a union, give the measure of `column` as well."""
    branches = list(_branches(source))
    selects = [each.expression for each in branches if isinstance(each.expression, exp.Select)]
    if len(selects) < len(branches) or column.name not in selects[0].named_selects:
        return None
    at, name = selects[0].named_selects.index(column.name), f"{column.name}_planhop_measure"
    if any(len(select.selects) <= at for select in selects):
        return None
    found = [
        next(_measures(select.selects[at], branch, schema), None)
        for select, branch in zip(selects, branches, strict=True)
    ]
    if not (first := next(filter(None, found), None)):
        return None
    for select, each in zip(selects, found, strict=True) if name not in selects[0].named_selects else ():
        measure = each[0] if each else exp.null()
        grouped = any(not call.find_ancestor(exp.Window) for call in select.selects[at].find_all(exp.AggFunc))
        given = exp.Min(this=measure) if grouped or select.args.get("group") else measure
        select.select(given.as_(name, quoted=True), copy=False)
    return exp.column(name, column.table, quoted=True), first[1], first[2]


def _branches(scope: Scope) -> Iterator[Scope]:
    for part in scope.set_operation_scopes:
        yield from _branches(part)
    if not scope.set_operation_scopes:
        yield scope


def _is_converted(value: exp.Expr, amount: exp.Column, beside: Column, scope: Scope) -> bool:
    """By a CASE or a subquery on its measure, or by a rate from a table that is joined on it."""

    def names_it(node: exp.Expr) -> bool:
        own = (amount.table, beside.name.lower())
        return any((each.table, each.name.lower()) == own for each in node.find_all(exp.Column))

    others = {each.table for each in _amounts(value)} - {amount.table}
    joins = (test for test in scope.find_all(exp.EQ) if names_it(test))
    by_a_rate = any(each.table in others for test in joins for each in test.find_all(exp.Column))
    return by_a_rate or (names_it(value) and value.find(exp.Mul, exp.Div) is not None)
