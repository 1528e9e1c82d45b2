"""From a query to the rows that its result was worked out from."""

from collections.abc import Collection

from sqlglot import exp

_OF_THE_RESULT = ("distinct", "group", "having", "qualify", "windows", "order", "limit", "offset")


def rows_behind(query: exp.Query, tables: Collection[str]) -> str | None:
    """A SQLite query for the rows of one of `tables` that pass the conditions, if one SELECT has them all."""
    reads = [each for each in query.find_all(exp.Table) if each.name.lower() in tables]
    reads = [each for each in reads if each.parent_select is query] or reads
    if len(reads) != 1 or (select := reads[0].parent_select) is None:
        return None
    listing, name = select.copy(), reads[0].alias_or_name
    for part in _OF_THE_RESULT:
        listing.set(part, None)
    number = exp.column("rowid", exp.to_identifier(name, quoted=True))
    cells = exp.Column(this=exp.Star(), table=exp.to_identifier(name, quoted=True))
    listing = listing.select(number.as_("row", quoted=True), cells, append=False)
    return listing.distinct().order_by(number.copy()).sql("sqlite")
