"""What a paragraph or a run has from its style, and from the styles that this builds on."""

import re
from functools import cache
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


@cache
def _qualified(path: str) -> list[str]:
    return [W + step for step in path.split("/")]


def find(element: Any, path: str) -> Any:
    """Step by step, which is several times quicker than lxml's paths."""
    for tag in _qualified(path):
        if (element := next(element.iterchildren(tag), None)) is None:
            break
    return element


def value(element: Any, path: str) -> str:
    found = find(element, path)
    return "" if found is None else found.get(f"{W}val", "")


def is_on(setting: Any) -> bool:
    return setting is not None and setting.get(f"{W}val") not in ("0", "false", "off")


class Styles:
    def __init__(self, root: Any) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in root.iterchildren(f"{W}style")}
        self._run_settings: dict[str, dict[str, Any]] = {}

    def lineage(self, name: str) -> list[Any]:
        """The style, and then those that it builds on."""
        styles: list[Any] = []
        while name in self._styles and len(styles) < 10:
            styles.append(self._styles[name])
            name = value(styles[-1], "basedOn")
        return styles

    def run_settings(self, name: str) -> dict[str, Any]:
        """By their tags."""
        if name not in self._run_settings:
            holders = (find(style, "rPr") for style in reversed(self.lineage(name)))
            self._run_settings[name] = {s.tag: s for holder in holders if holder is not None for s in holder}
        return self._run_settings[name]

    def heading_level(self, paragraph: Any) -> int | None:
        """A style's name is English in every language of Word."""
        for holder in (paragraph, *self.lineage(value(paragraph, "pPr/pStyle"))):
            if match := re.fullmatch(r"title|heading (\d)", value(holder, "name").lower()):
                return int(match[1] or 0)
            if level := value(holder, "pPr/outlineLvl"):
                return None if level == "9" else int(level) + 1
        return None
