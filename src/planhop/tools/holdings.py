"""What the store holds, as a model is told before it plans."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePath
from textwrap import shorten

from planhop.core.text import words
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.naming import LONG
from planhop.knowledge.tables import StoredTable

TABLES_TOKENS = 3000
_MOST_LISTED = 60
_LONGEST_ENTRY = 200
_BRIEFLY = 500


def holdings_in_full(documents: Sequence[StoredDocument], fields: Collection[str], tables: str) -> str:
    """`fields` are the user's own."""
    lines = [f"There are {len(documents):,} documents."] * bool(documents)
    if 0 < len(documents) <= _MOST_LISTED:
        names = Counter(PurePath(each.name).name for each in documents)
        lines = ["Documents: " + "; ".join(dict.fromkeys(_entry(each, names, fields) for each in documents))]
    return "\n".join([*lines, f"Tables:\n{tables}"] if tables else lines)


def tables_briefly(tables: Sequence[StoredTable]) -> str:
    listed = "; ".join(f"{each.name}({', '.join(column.name for column in each.columns)})" for each in tables)
    return f"Tables: {shorten(listed, _BRIEFLY)}" if tables else ""


def _entry(document: StoredDocument, names: Counter[str], fields: Collection[str]) -> str:
    """Its name, with its title and fields where they say more."""
    path = PurePath(document.name)
    name = path.name if names[path.name] == 1 and "://" not in document.name else document.name
    said = set(words(name.replace("_", " ")))
    # A long file's own title and date are mostly its printer's, and a dated name says more.
    own = () if document.passages >= LONG and re.search(r"\d{4}", name) else ("title", "date")
    about = [document.metadata.get(field, "") for field in dict.fromkeys((*own, *fields))]
    about = [shorten(value, 50, placeholder="…") for value in about if not said.issuperset(words(value))]
    return " ".join(f"{name} ({', '.join(about)})".split() if about else [name])[:_LONGEST_ENTRY]
