"""Makes sense of documents whose shape is the user's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from planhop.core.text import printable

_MOST_WORDS, _MOST_CHARACTERS = 32, 300
"""Of a query. OpenSearch takes 1,024 pairs of a term and a field."""


def matching(query: str, fields: Sequence[str]) -> dict[str, Any]:
    """A query that takes `query` as words, whatever signs it holds."""
    words = " ".join(query.split()[:_MOST_WORDS])[:_MOST_CHARACTERS]
    return {"multi_match": {"query": words, "fields": list(fields), "tie_breaker": 0.5, "lenient": True}}


def name_of(hit: Mapping[str, Any]) -> str:
    return printable(f"{hit['_index']}/{hit['_id']}")


def texts_in(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value that is not blank, with the dotted name of its field."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from texts_in(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for inner in value:
            yield from texts_in(inner, path)
    elif value is not None and (text := printable(str(value)).strip()):
        yield printable(path), text


def fields_in(mappings: Mapping[str, Any]) -> dict[str, str]:
    """From the reply to `_mapping`, the type of each field of any of its indices, by its dotted name."""

    def walk(node: Mapping[str, Any], path: str) -> Iterator[tuple[str, str]]:
        for name, inner in (node.get("properties") or node.get("fields") or {}).items():
            if "type" in inner and inner["type"] != "object":
                yield path + name, inner["type"]
            if inner.get("type") != "nested":  # a plain query can't reach into it
                yield from walk(inner, f"{path}{name}.")

    return dict(sorted(pair for index in mappings.values() for pair in walk(index["mappings"], "")))
