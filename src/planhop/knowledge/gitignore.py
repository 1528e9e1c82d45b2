"""The .gitignore files that bear on a folder. All of it blocks."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

_ANY_NAME = "\x01"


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
