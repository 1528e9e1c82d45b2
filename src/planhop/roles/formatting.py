"""A tool's value, laid out for a reader: a sentence, bullets or a table."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import JsonValue

from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.roles.draft import Piece, Table, as_sentence, capitalised, counted

MOST_ROWS = 50
MOST_COLUMNS = 12
SHORT = 200
LONG = 1500
OUTPUT_LINES = 30

Sources = tuple[Evidence, ...]


def is_short(value: JsonValue) -> bool:
    """Whether it fits in a sentence."""
    items = value if isinstance(value, list) else [value]
    flat = not any(isinstance(item, list | dict) for item in items)
    return flat and len(text := in_words(value)) <= SHORT and "\n" not in text


def in_words(value: JsonValue) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list() if value:
            return ("; " if any(isinstance(item, dict) for item in value) else ", ").join(
                map(in_words, value)
            )
        case dict() if value:
            return ", ".join(f"{spaced(key)}: {in_words(item)}" for key, item in value.items())
        case None | list() | dict() | "":
            return "none"
        case float():
            return f"{value:.12g}"
    return str(value).strip()


def spaced(name: str) -> str:
    return name.replace("_", " ").strip()


def shown(label: str, value: JsonValue, sources: Sources) -> Iterator[Piece]:
    """`label` says what the value is."""
    if is_short(value):
        yield Statement(labelled(label, in_words(value)), sources, "paragraph")
        return
    if isinstance(value, dict) and {"exit_code", "output"} <= value.keys():
        yield from _command(value["exit_code"], str(value["output"]), sources)
        return
    is_question = label.endswith("?")
    yield Statement(
        label if is_question else f"{capitalised(label)}:", () if is_question else sources, "paragraph"
    )
    if isinstance(value, dict):
        yield from _fields(value, sources)
    elif isinstance(value, list):
        yield from _items(value, sources)
    elif len(text := in_words(value)) > LONG:
        yield Statement(text[:LONG], (), "code")
        yield Statement(f"And {counted(len(text) - LONG, 'more character')}.", (), "paragraph")
    else:
        yield Statement(text, (), "code") if "\n" in text else Statement(text, sources, "paragraph")


def labelled(label: str, text: str) -> str:
    return f"{label} {as_sentence(text)}" if label.endswith("?") else as_sentence(f"{label}: {text}")


def _command(exit_code: JsonValue, output: str, sources: Sources) -> Iterator[Piece]:
    ending = "succeeded" if exit_code == 0 else f"failed with exit code {exit_code}"
    lines = output.strip("\n").splitlines()
    if not lines:
        yield Statement(f"The command {ending}, and printed nothing.", sources, "paragraph")
        return
    part = "Its output" if len(lines) <= OUTPUT_LINES else f"The last {OUTPUT_LINES} lines of its output"
    yield Statement(f"The command {ending}. {part}:", sources, "paragraph")
    yield Statement("\n".join(map(_clipped, lines[-OUTPUT_LINES:])), (), "code")


def _fields(record: Mapping[str, JsonValue], sources: Sources) -> Iterator[Piece]:
    fields = _flattened(record)
    tables = {name: item for name, item in fields.items() if isinstance(item, list) and _records(item)}
    plain = [f"{capitalised(name)}: {in_words(item)}" for name, item in fields.items() if name not in tables]
    yield from _items(plain, sources) if plain or tables else [Statement("It is empty.")]
    for name, items in tables.items():
        yield Statement(f"{capitalised(name)}:", (), "paragraph")
        yield from _items(items, sources)


def _items(items: Sequence[JsonValue], sources: Sources) -> Iterator[Piece]:
    if rows := _records(items[:MOST_ROWS]):
        names = list(dict.fromkeys(name for row in rows for name in row))
        yield Table(
            tuple(map(capitalised, names[:MOST_COLUMNS])),
            tuple(
                tuple(
                    Statement(_clipped(in_words(row[name])) if name in row else "", () if n else sources)
                    for n, name in enumerate(names[:MOST_COLUMNS])
                )
                for row in rows
            ),
        )
        if names[MOST_COLUMNS:]:
            yield Statement(f"Not shown: {_clipped(', '.join(names[MOST_COLUMNS:]))}.", (), "paragraph")
    else:
        yield from (Statement(_clipped(in_words(item)), sources, "bullet") for item in items[:MOST_ROWS])
    if len(items) > MOST_ROWS:
        yield Statement(f"And {counted(len(items) - MOST_ROWS, 'more item')}.", (), "paragraph")


def _records(items: Sequence[JsonValue]) -> list[dict[str, JsonValue]]:
    """Empty unless every item is an object."""
    rows = [_flattened(item) for item in items if isinstance(item, dict) and item]
    return rows if len(rows) == len(items) else []


def _flattened(record: Mapping[str, JsonValue], prefix: str = "") -> dict[str, JsonValue]:
    fields: dict[str, JsonValue] = {}
    for key, item in record.items():
        name = prefix + spaced(key)
        fields |= _flattened(item, f"{name} ") if isinstance(item, dict) and item else {name: item}
    return fields


def _clipped(text: str) -> str:
    return text if len(text) <= 2 * SHORT else f"{text[: 2 * SHORT]}…"
