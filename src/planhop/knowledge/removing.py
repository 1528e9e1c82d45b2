"""Works out what the names given to `remove` stand for."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from planhop.core.errors import InputError, did_you_mean
from planhop.knowledge.files import is_url, resolved
from planhop.knowledge.index import Source, StoredDocument


def doomed(
    names: Sequence[str],
    sources: Sequence[Source],
    documents: Sequence[StoredDocument],
    awaited: Sequence[Source],
) -> tuple[list[StoredDocument], list[Source]]:
    """The documents with one of these names, or from a file or folder at one of these paths. It blocks.

    With them come those of the `awaited` files that would bring them, or anything at those paths, back.
    """
    by_name = defaultdict(list)
    by_file = defaultdict(list)
    for document in documents:
        by_name[document.name].append(document)
        by_file[document.collection, document.metadata["path"]].append(document)
    chosen = {}
    unwanted = set()
    for name in names:
        found = by_name.get(name) or [
            document for source in _at(name, sources) for document in by_file[source.collection, source.name]
        ]
        coming = _at(name, awaited)
        unwanted |= {(source.collection, source.name) for source in coming}
        if not (found or coming):
            known = {*by_name, *(source.name for source in sources)}
            raise InputError(
                f"the store has no document, file or folder {name!r}; {did_you_mean(name, known)}"
            )
        chosen.update({(d.collection, d.metadata["path"], d.name): d for d in found})
    unwanted |= {(collection, path) for collection, path, _ in chosen}
    return list(chosen.values()), [each for each in awaited if (each.collection, each.name) in unwanted]


def _at(name: str, sources: Sequence[Source]) -> list[Source]:
    """By where the path leads from here, or else by how it was spelt when it was added."""
    if not name or is_url(name):
        return [source for source in sources if source.key == name]
    files, place = [source for source in sources if not is_url(source.key)], resolved(name)
    return [s for s in files if Path(s.key).is_relative_to(place) or Path(s.root) == place] or [
        s for s in files if Path(name).parts and Path(s.name).is_relative_to(name)
    ]
