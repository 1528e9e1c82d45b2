"""Finds the files that a path stands for, less what git ignores, and reads their bytes. All of it blocks."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pathspec import GitIgnoreSpec

from planhop.core.errors import InputError, UnreadableFileError, did_you_mean
from planhop.core.text import printable
from planhop.http.secrets import masked
from planhop.knowledge.indexing.remote import Remote, RemoteFile, is_remote
from planhop.knowledge.readers import ReadLimits, can_read
from planhop.knowledge.report import Skipped

_ANY_NAME = "\x01"

Stamp = tuple[int, int, int]
_SUPPLIED = "supplied:"
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]){1,200}+"
    rb"(?P<body>[A-Za-z0-9+/]{1,40})"
)
_NOT_PLAIN = "it is a broken link, or not a plain file"
_MANUALS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".html", ".htm")


@dataclass(frozen=True)
class Rules:
    """One file's rules, for the paths below `folder`, which it knows as `prefix`."""

    folder: Path
    spec: GitIgnoreSpec
    prefix: str = ""


def rules_in(folder: Path) -> tuple[Rules, ...]:
    lines = _lines_of(folder / ".gitignore")
    return (Rules(folder, GitIgnoreSpec.from_lines(lines)),) if lines else ()


def rules_above(folder: Path, real: Path) -> tuple[Rules, ...]:
    """From the top of its repository, if it is in one, down to its parent.

    The user named this folder, so a rule that would leave out all of it, such as `data/`, does not count.
    """
    places = [real, *real.parents]
    top = next((place for place in places if (place / ".git").exists()), None)
    above = places[1 : places.index(top) + 1] if top else places[1:]
    files = [(top, top / ".git/info/exclude")] if top else []
    files += [(place, place / ".gitignore") for place in reversed(above)]
    found = []
    for place, file in files:
        prefix = "".join(f"{part}/" for part in real.relative_to(place).parts)
        lines = [line for line in _lines_of(file) if not _decides(line, prefix + _ANY_NAME)]
        found.append(Rules(folder, GitIgnoreSpec.from_lines(lines), prefix))
    return tuple(each for each in found if len(each.spec))


def is_ignored(path: Path, is_folder: bool, rules: Iterable[Rules]) -> bool:
    """`rules` are in order from the top. The nearest that has an opinion decides."""
    for each in reversed([*rules]):
        name = each.prefix + path.relative_to(each.folder).as_posix() + "/" * is_folder
        if (ignored := each.spec.check_file(name).include) is not None:
            return ignored
    return False


def _decides(line: str, name: str) -> bool:
    return GitIgnoreSpec.from_lines([line.removeprefix("!")]).match_file(name)


def _lines_of(file: Path) -> list[str]:
    if not file.is_file():
        return []
    return [*filter(_is_rule, file.read_text(encoding="utf-8-sig", errors="replace").splitlines())]


def _is_rule(line: str) -> bool:
    """Git passes over a malformed line, too."""
    try:
        GitIgnoreSpec.from_lines([line, line.removeprefix("!")])
    except ValueError:
        return False
    return True


@dataclass(frozen=True, slots=True)
class Supplied:
    """A file that is on no disk, such as an upload. The store keeps it for as long as it is indexed."""

    name: str
    content: bytes = field(repr=False)
    seconds: float | None = None
    """With this, it is read in another process, and given up after so long."""

    @property
    def key(self) -> str:
        return _SUPPLIED + self.name


@dataclass(frozen=True, slots=True)
class Found:
    """A file or URL to index, with the fields of the same names in `Source`."""

    key: str
    name: str
    root: str
    supplied: Supplied | None = None
    remote: RemoteFile | None = None

    @property
    def was_named(self) -> bool:
        """The user gave its own path or URL, and so wants it whatever it holds."""
        return self.key == self.root and not self.supplied


@dataclass
class Listing:
    found: dict[str, Found] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    """The folders that the user named, resolved."""
    skipped: list[Skipped] = field(default_factory=list)
    closed: list[Path] = field(default_factory=list)
    """The folders that could not be listed, resolved, and what is held."""
    remotes: list[str] = field(default_factory=list)
    """The URLs of the remote folders that the user named."""
    links: dict[Path, Path] = field(default_factory=dict)
    """Paths that are followed wherever a link in them is turned, each with where it leads now."""

    def hold(self, keys: Iterable[str]) -> None:
        """What is stored of these files and folders stays as it is."""
        for key in keys:
            self.found.pop(key, None)
            self.closed.append(Path(key))


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_file(key: str) -> bool:
    """Whether a source's key leads to a file, on the disk or remote."""
    return not (is_url(key) or key.startswith(_SUPPLIED))


def is_path(key: str) -> bool:
    """Whether a source's key leads to the disk."""
    return is_file(key) and not is_remote(key)


def resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))  # unlike `Path.resolve`, it bears with a loop


def list_sources(
    sources: Sequence[str | Supplied | Listing], faults: list[tuple[str, InputError]] | None = None
) -> Listing:
    """Each file once, however many ways lead to it. A `Listing` comes alone, and stands for itself.

    With `faults`, a source that is missing or down is put there, and the others are still listed.
    """
    listing = Listing()
    sources = [each.removeprefix("file://") if isinstance(each, str) else each for each in sources]
    named: set[Path] = set()
    for source in sources:
        if isinstance(source, str) and not (is_url(source) or is_remote(source)):
            with suppress(RuntimeError):  # an unknown `~user`, which `_require` reports
                named.add(resolved(source))
    for source in sources:
        if isinstance(source, Listing):
            return source
        if isinstance(source, Supplied):
            found = Found(source.key, source.name, source.key, source)
            if listing.found.setdefault(source.key, found) != found:
                raise InputError(f"two different files are named {source.name}; rename one of them")
            continue
        try:
            _list(source, named, listing)
        except InputError as error:
            if faults is None:
                raise
            faults.append((masked(source), error))
            listing.hold([source if is_remote(source) else os.path.realpath(os.path.expanduser(source))])  # noqa: PTH111 (`Path` may raise)
    return listing


def _list(source: str, named: set[Path], listing: Listing) -> None:
    if is_url(source):
        url = source.partition("#")[0]
        listing.found[url] = Found(url, url, url)
        return
    if is_remote(source):
        _list_remote(Remote(source), listing)
        return
    _require(source)
    given, root = Path(source).expanduser(), resolved(source)
    if root.is_dir():
        listing.folders.append(root)
    for item in _walk(given, named) if root.is_dir() else [given]:
        if isinstance(item, Skipped):
            listing.skipped.append(item)
            listing.closed += [resolved(item.name)] if item.failed else []
        elif (key := str(resolved(item))) != printable(key) or str(item) != printable(str(item)):
            listing.skipped.append(Skipped(name=_name(item), reason="its name is not UTF-8; rename it"))
        elif item is given and key in listing.found:
            listing.found[key] = replace(listing.found[key], root=key)
        else:
            listing.found.setdefault(key, Found(key, item.as_posix(), str(root)))


def _list_remote(remote: Remote, listing: Listing) -> None:
    root = remote.url
    if file := remote.file():
        listing.found[root] = Found(root, root, root, remote=file)
        return
    pending = [(root if root.endswith("/") else f"{root}/", remote.path)]
    for url, folder in pending:  # each folder adds its own
        for name, kind, file in remote.children(folder):
            key, is_folder = url + printable(name), kind == "directory"
            reason = _reason_in_name(name, is_folder) if is_folder or kind == "file" else _NOT_PLAIN
            if reason:
                listing.skipped.append(Skipped(name=key, reason=reason, failed=False))
            elif is_folder:
                pending.append((f"{key}/", file.path))
            else:
                listing.found.setdefault(key, Found(key, key, root, remote=file))
    listing.remotes.append(root)


def _name(path: Path) -> str:
    return printable(path.as_posix())


def _require(source: str) -> None:
    try:
        if not source:
            raise InputError("a path is empty; name a file or a folder")
        path = Path(source).expanduser()
        if not path.exists():
            beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            hint = did_you_mean(path.name, beside)
            raise InputError(f"{source} does not exist; {hint if hint.endswith('?') else 'check the path'}")
    except (OSError, RuntimeError) as error:
        raise InputError(f"can't open {source}: {error}; check the path and its permissions") from error


def _walk(top: Path, named: set[Path]) -> Iterator[Path | Skipped]:
    """In order of name, but links last, so that a file with two names goes by its own."""
    pending: list[tuple[Path, tuple[Rules, ...]]] = [(top, ())]
    linked: list[tuple[Path, tuple[Rules, ...]]] = []
    visited: set[Path] = set()
    while pending or linked:
        path, rules = (pending or linked).pop()
        try:
            if not path.is_dir():
                yield path
            elif (real := resolved(path)) not in visited:
                visited.add(real)
                rules = (*(rules_above(top, real) if path is top else rules), *rules_in(path))
                for child in sorted(path.iterdir(), reverse=True):
                    if reason := _reason_to_pass(child, rules, top, named):
                        yield Skipped(name=_name(child), reason=reason, failed=False)
                    else:
                        (linked if child.is_symlink() else pending).append((child, rules))
        except OSError as error:
            yield Skipped(name=_name(path), reason=_refusal(error))


def _reason_to_pass(path: Path, rules: Sequence[Rules], top: Path, named: set[Path]) -> str | None:
    if reason := _reason_in_name(path.name, is_folder=True):
        return reason
    is_folder = path.is_dir()
    if is_ignored(path, is_folder, rules):
        return "it is listed in .gitignore"
    if not (is_folder or path.is_file()):
        return _NOT_PLAIN
    if path.is_symlink():
        target = resolved(path)
        if resolved(top).is_relative_to(target):
            return "it links back to a folder above it"
        if named.isdisjoint([target, *target.parents]):
            return "it links out of the folder; name it to add it"
    return _reason_in_name(path.name, is_folder)


def _reason_in_name(name: str, is_folder: bool) -> str | None:
    if name.startswith("."):
        return "it is hidden"
    if name.startswith("~$"):
        return "it is an Office lock file"
    if is_folder or can_read(name):
        return None
    return f"{Path(name).suffix.lower() or 'suffixless'} files are not read"


def holds_private_key(name: str, data: bytes) -> bool:
    """A manual may show how one begins."""
    shortest = 40 if name.lower().endswith(_MANUALS) else 1
    return any(len(found["body"]) >= shortest for found in _PRIVATE_KEY.finditer(data))


def read_bytes(path: str, limits: ReadLimits) -> bytes:
    try:
        file = Path(path)
        size = file.stat().st_size
        if not file.is_file():
            raise UnreadableFileError("it is not a plain file; save its text to one")
        limits.check("file_bytes", size)
        return file.read_bytes()
    except OSError as error:
        raise UnreadableFileError(_refusal(error)) from error


def stamp(path: str) -> Stamp | None:
    """A quick sign that a file was touched. Only its bytes tell whether it changed."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _refusal(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "it was deleted while it was being indexed"
    return f"it can't be opened ({error.strerror}); check its permissions"
