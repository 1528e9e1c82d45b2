"""Lets through one query that only reads the tables on offer."""

import re
from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import traverse_scope

from planhop.core.errors import did_you_mean
from planhop.tools.sql.database import QueryError
from planhop.tools.sql.schema import Schema

_LONGEST = 20_000
_OPENING = re.compile(r"(?:\s|\(|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*+(?:select|with|from)\b", re.IGNORECASE)
_NOT_READS = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock, exp.NextValueFor)
_OF_COLUMNS = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Cast, exp.Distinct, exp.Ordered, exp.Group, exp.Select)
# These reach files, other sessions or tables named in a string, even in a read-only transaction.
_UNSAFE_FUNCTION = re.compile(
    r"(pg|lo|dblink|dbms|utl|xp|sys|read|brin|gin)_\w+|\w+_to_xml\w*|crosstab\d?|dblink|connectby"
    r"|ts_stat|ts_rewrite|set_config|current_setting|nextval|setval|load_extension|load_file|readfile|writefile"
    r"|fts3_tokenizer|sleep|benchmark|get_lock|openrowset|openquery|opendatasource|query|query_table",
    re.IGNORECASE,
)


def parse(text: str, dialect: str) -> exp.Query:
    if len(text) > _LONGEST:
        raise QueryError(f"the query is over {_LONGEST:,} characters; shorten it")
    # Checked first, since sqlglot logs the text of any statement that it does not know.
    if not _OPENING.match(text):
        raise QueryError("only a SELECT can be run")
    try:
        statements = [each for each in sqlglot.parse(text, dialect) if each and each.key != "semicolon"]
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else ""
        raise QueryError(f"the query does not parse near {str(near)[:50]!r}") from None
    except (SqlglotError, RecursionError, ValueError):
        raise QueryError("the query does not parse; check its quotes and brackets") from None
    if len(statements) != 1 or not isinstance(query := statements[0], exp.Query) or query.find(*_NOT_READS):
        raise QueryError("only one SELECT can be run, and it may not change or lock anything")
    return query


def checked(query: exp.Query, schema: Schema) -> tuple[str, list[str]]:
    """The query to run and the tables that it reads. It is written afresh, so only what was checked runs."""
    query = query.copy()
    for name in _functions(query, schema):
        if _UNSAFE_FUNCTION.fullmatch(name):
            raise QueryError(f"the function {name} may not be used")
    if any(test.args.get("field") for test in query.find_all(exp.In)):
        raise QueryError("IN needs a list or a SELECT in brackets")
    if schema.dialect == "sqlite":
        _require_columns(query, schema)
    try:
        _respell(query, schema)
        tables = _tables_read(query, schema)
        return query.sql(schema.dialect, comments=False), tables
    except (SqlglotError, RecursionError):
        raise QueryError("the query can't be checked; give each table its own alias, and nest less") from None


def _functions(query: exp.Query, schema: Schema) -> Iterator[str]:
    for function in query.find_all(exp.Func):
        yield function.name if isinstance(function, exp.Anonymous) else function.sql_name()
    # PostgreSQL reads `x.f` as `f(x)` when x has no such field.
    yield from (field.name for field in query.find_all(exp.Dot))
    own = {column.name.lower() for column in schema.columns}
    yield from (
        each.name for each in query.find_all(exp.Column) if each.table and each.name.lower() not in own
    )


def _require_columns(query: exp.Query, schema: Schema) -> None:
    """SQLite takes a "name" that is no column for text, so its sum would be 0 and not an error."""
    columns = [column.name for column in schema.columns]
    given = [each.alias for each in query.find_all(exp.Alias)]
    given += [column.name for each in query.find_all(exp.TableAlias) for column in each.columns]
    known = {name.lower() for name in (*columns, *given, "rowid")}
    for each in query.find_all(exp.Column):
        is_first = each.arg_key == "this" and isinstance(each.parent, (exp.AggFunc, exp.Predicate))
        is_no_text = is_first or isinstance(each.parent, _OF_COLUMNS)
        if is_no_text and each.this.args.get("quoted") and each.name.lower() not in known:
            raise QueryError(f"there is no column {each.name[:100]!r}; {did_you_mean(each.name, columns)}")


def _respell(query: exp.Query, schema: Schema) -> None:
    """PostgreSQL lowers a name that has no quotes, and would not find a table that was made as "Orders"."""
    names = {*schema.tables, *(column.name for column in schema.columns)}
    spellings = {name.lower(): name for name in sorted(names)}
    for name in query.find_all(exp.Identifier):
        known = name.name if name.name in names else spellings.get(name.name.lower(), "")
        if schema.dialect == "postgres" and not name.quoted and known != known.lower():
            name.set("this", known)
            name.set("quoted", True)


def _tables_read(query: exp.Query, schema: Schema) -> list[str]:
    query = normalize_identifiers(query.copy(), dialect=schema.dialect)
    own = {
        id(table)
        for scope in traverse_scope(query)
        for table in scope.tables
        if not table.db and table.name in scope.cte_sources
    }
    read = []
    for table in query.find_all(exp.Table):
        if id(table) in own or isinstance(table.this, exp.GenerateSeries):
            continue
        exact = schema.dialect in ("postgres", "mysql")
        known = schema.tables.get(table.name) if exact else schema.table(table.name)
        if not known or table.db or not isinstance(table.this, exp.Identifier):
            name = exp.table_name(table)[:100]
            raise QueryError(f"there is no table {name!r}; {did_you_mean(table.name, schema.tables)}")
        read.append(known.name)
    return list(dict.fromkeys(read))
