"""From a file's bytes to what the index stores for it."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from planhop.core.errors import UnreadableFileError
from planhop.core.scope import Scope
from planhop.knowledge.chunking import chunks
from planhop.knowledge.digests import digest_of
from planhop.knowledge.document import Document, Table
from planhop.knowledge.index import Entry, NewDocument, NewPassage, Source
from planhop.knowledge.indexing.files import is_url
from planhop.knowledge.passage import with_context
from planhop.knowledge.readers import read
from planhop.knowledge.readers.marks import clipped
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.tables import fits_sql, typed_table
from planhop.knowledge.within import path_matches

_VERSION = 3
"""Raised when files are read or cut in a new way, so that the next `add` reads them again."""


class Change(NamedTuple):
    """A source that is new or has changed, before it is read."""

    source: Source
    data: bytes
    file_name: str
    """Its suffix picks the reader."""


def recipe_of(settings: KnowledgeSettings) -> str:
    return f"{_VERSION}/{settings.chunk_characters}/{settings.embedded_rows}"


def fields_of(key: str, name: str, given: dict[str, str], settings: KnowledgeSettings) -> dict[str, str]:
    """The user's own fields for a file: from the rules that match it, and then those it was added with."""
    matching = (
        fields
        for glob, fields in settings.metadata.items()
        if path_matches(glob, name) or path_matches(glob, key)
    )
    return {field.lower(): value for fields in (*matching, given) for field, value in fields.items()}


def reason_in(error: UnreadableFileError, file_name: str) -> str:
    return str(error).removeprefix(f"{file_name}: ")


def make_entry(change: Change, settings: KnowledgeSettings, scope: Scope) -> tuple[Entry, list[str]]:
    """The entry, and warnings on what it leaves out. It blocks, and may raise `UnreadableFileError`."""
    source, data, file_name = change
    documents: dict[str, NewDocument] = {}
    warnings: list[str] = []
    for document in read(data, file_name, settings.limits):
        if document.id and document.id.startswith(f"{file_name}#"):  # the reader knows only the base name
            document = replace(document, id=source.name + document.id.removeprefix(file_name))
        new = _new_document(document, source, settings, scope)
        if new.name in documents:  # such as an e-mail and its attachment
            new = _new_document(
                replace(document, id=f"{new.name}#{len(documents) + 1}"), source, settings, scope
            )
        documents[new.name] = new
        warnings += document.warnings
        wide = (table.name for table in _data_tables(document) if not fits_sql(table))
        warnings += [f"{name} has too many columns for SQL, so it can only be searched" for name in wide]
    if plain := sum(not passage.digest for new in documents.values() for passage in new.passages):
        warnings.append(f"{plain:,} rows are past `embedded_rows`, so searches find them by keywords only")
    return Entry(source, tuple(documents.values())), list(dict.fromkeys(warnings))


def _new_document(
    document: Document, source: Source, settings: KnowledgeSettings, scope: Scope
) -> NewDocument:
    name = document.id or source.name
    document = replace(document, title=clipped(document.title))  # It is repeated with each passage.
    # A file's name can stand in for its title, but is not embedded, so that renaming it costs nothing.
    stand_in = "" if document.id or is_url(name) else PurePath(name).stem.replace("_", " ")
    own = {field.lower(): value for field, value in document.metadata.items()}
    metadata = own | {"title": document.title or stand_in} | source.fields | {"path": source.name}
    title = metadata["title"]
    passages = []
    seen: Counter[bytes] = Counter()
    for chunk in chunks(document, settings.chunk_characters, settings.embedded_rows):
        identity = digest_of(scope.brand, source.collection, source.key, name, title, chunk)
        seen[identity] += 1
        _require_unicode(name, title, chunk.location, chunk.text)
        context = with_context("", document.title, *chunk.headings)
        digest = digest_of(context + chunk.text) if chunk.embedded else None
        passages.append(NewPassage(digest_of(identity, seen[identity]).hex(), chunk, context, digest))
    tables = tuple(typed_table(t, name, source.collection) for t in _data_tables(document) if fits_sql(t))
    filled = {field: value for field, value in metadata.items() if value}
    return NewDocument(name, title, (title, stand_in), filled, tuple(passages), tables)


def _data_tables(document: Document) -> list[Table]:
    return [block for block in document.blocks if isinstance(block, Table) and block.name and block.columns]


def _require_unicode(*texts: str) -> None:
    """Found here, it costs one file. The index would refuse the whole batch."""
    try:
        "".join(texts).encode()
    except UnicodeEncodeError as error:
        raise UnreadableFileError("its text is not valid Unicode; open it and save it again") from error
