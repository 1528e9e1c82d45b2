"""Works out what is to go: what the names given to `remove` stand for, and what `add` finds missing."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from planhop.core.errors import InputError, did_you_mean
from planhop.knowledge.index import Source, StoredDocument
from planhop.knowledge.indexing.files import Listing, is_path, is_url, resolved, stamp

_FILES_OF_A_MOUNT = 5
"""A folder further down that loses fewer than this was more likely tidied than unmounted."""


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
    """By its very name, by where the path leads from here, or else by how it was spelt when it was added."""
    if named := [source for source in sources if source.name == name]:
        return named
    if not name or is_url(name):
        return [source for source in sources if name in (source.key, source.root)]
    files, place = [source for source in sources if not is_url(source.key)], resolved(name)
    return [s for s in files if Path(s.key).is_relative_to(place) or Path(s.root) == place] or [
        s for s in files if Path(name).parts and Path(s.name).is_relative_to(name)
    ]


def left_out(listing: Listing, known: Mapping[str, Source]) -> list[str]:
    """The keys of what the folders no longer offer. An ignored file that the user added by itself stays."""

    def dropped_from(folder: Path, source: Source) -> bool:
        path, root = Path(source.key), Path(source.root)
        inside = path.is_relative_to(folder)
        return root == folder or (inside and (folder.is_relative_to(root) or stamp(source.key) is None))

    def turned_from(link: Path, source: Source) -> bool:
        name, root = Path(source.name), Path(source.root)
        was_through = name.is_relative_to(link) and Path(source.key) == root / name.relative_to(link)
        if not was_through or root == listing.links[link]:
            return False
        # In another working folder, the same name may be a folder's own.
        return root.parts[-len(link.parts) :] != link.parts or stamp(source.key) is None

    folders, closed = [*listing.folders, *map(Path, listing.remotes)], set(listing.closed)
    return [
        key
        for key, source in known.items()
        if key not in listing.found
        and (
            any(dropped_from(folder, source) for folder in folders)
            or any(turned_from(link, source) for link in listing.links)
        )
        and closed.isdisjoint([Path(key), *Path(key).parents])
    ]


def require_no_empty_mount(listing: Listing, known: Mapping[str, Source], gone: Sequence[str]) -> None:
    """A disk that is not mounted looks like a folder whose files were all deleted. It blocks."""
    for url in listing.remotes:
        if any(Path(key).is_relative_to(url) for key in (*listing.found, *map(str, listing.closed))):
            continue
        if count := sum(Path(key).is_relative_to(url) for key in gone):
            raise InputError(
                f"{url} has no documents now, and the store holds {count:,} of its files; "
                "check the address, or pass --remove-all to remove them"
            )
        raise InputError(f"{url} has no documents, or does not exist; check the address")
    gone = [*filter(is_path, gone)]
    offered = [Path(key) for key in listing.found if is_path(key)] if gone else []
    in_use = {folder for path in offered for folder in path.parents}
    arrived = {path.name for path in offered if str(path) not in known}
    lost = (Path(key) for key in gone if stamp(key) is None and Path(key).name not in arrived)
    emptied = Counter(folder for path in lost for folder in path.parents if folder not in in_use)
    for folder, count in emptied.most_common():
        below = count >= _FILES_OF_A_MOUNT and any(map(folder.is_relative_to, listing.folders))
        whole = folder in listing.folders and (count > 1 or any(known[key].given for key in gone))
        if whole or (below and folder.is_dir() and not any(folder.iterdir())):
            raise InputError(
                f"{folder} has no documents now, and the store holds {count:,} of its files; "
                "mount its disk, or pass --remove-all to remove them"
            )
