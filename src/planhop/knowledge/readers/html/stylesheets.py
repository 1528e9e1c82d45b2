"""Which elements of a page its stylesheets strike through."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from planhop.knowledge.readers.marks import unread
from planhop.knowledge.readers.notation import is_number, split_unit

Loader = Callable[[str], str | None]
"""Gives the stylesheet at an address, or None if it did not come with the page."""

_STROKE = "line-through"
_PROPERTIES = ("text-decoration", "text-decoration-line")
_GROUPS = ("media", "supports", "layer", "container")
_STEPS_PER_ELEMENT = 2000
_LONGEST_SELECTOR = 5000
_LONGEST_PRICE = 24


class _TooIntricate(Exception):
    pass


def struck_by_stylesheets(root: Any, load: Loader) -> set[Any]:
    """What they leave in doubt is marked in the page's text."""
    sheets = _Sheets(load)
    for element in root.iter("style", "link"):
        if not _is_on_screen(element.get("media", "")):
            continue
        if element.tag == "style":
            sheets.add(element.text or "", "")
        elif element.get("rel", "").lower().split() == ["stylesheet"]:
            sheets.link(element.get("href", ""))
    try:
        struck = (
            _matched(root, sheets.texts) if any(_STROKE in text.lower() for text in sheets.texts) else set()
        )
    except (_TooIntricate, RecursionError):
        root.body.text = (
            f"{unread('stylesheet', 'some of this text may be struck out')} {root.body.text or ''}"
        )
        return set()
    if sheets.some_are_missing:
        _mark_rival_prices(root, struck)
    return struck


class _Sheets:
    def __init__(self, load: Loader) -> None:
        self.texts: list[str] = []
        self.some_are_missing = False
        self._load = load
        self._seen: set[str] = set()

    def link(self, address: str) -> None:
        if address not in self._seen:
            self._seen.add(address)
            if (text := self._load(address)) is None:
                self.some_are_missing = True
            else:
                self.add(text, address)

    def add(self, text: str, address: str) -> None:
        import tinycss2

        for rule in tinycss2.parse_stylesheet(text, True, True) if "@import" in text else ():
            if rule.type == "at-rule" and rule.lower_at_keyword == "import":
                tokens = (inner for token in rule.prelude for inner in getattr(token, "arguments", [token]))
                target = next((token.value for token in tokens if token.type in ("string", "url")), "")
                self.link(posixpath.normpath(posixpath.join(posixpath.dirname(address), target)))
        self.texts.append(text)


def _is_on_screen(media: str) -> bool:
    return not all(query.removeprefix("only").split()[:1] == ["print"] for query in media.lower().split(","))


def _matched(root: Any, texts: list[str]) -> set[Any]:
    import cssselect2
    import tinycss2

    matcher = cssselect2.Matcher()
    for text in (text for text in texts if "text-decoration" in text.lower()):
        for selectors, verdict in _rules(tinycss2.parse_stylesheet(text, True, True), ""):
            with suppress(cssselect2.SelectorError):  # A browser drops such a rule too.
                for selector in cssselect2.compile_selector_list(selectors):
                    if selector.pseudo_element is None:
                        matcher.add_selector(selector, verdict)
    struck = set()
    for element in _wrapped(root).iter_subtree():
        verdicts = [match[-1] for match in matcher.match(element)]
        if any(strikes for _, strikes in verdicts):
            verdicts += _verdicts(tinycss2.parse_blocks_contents(element.etree_element.get("style", "")))
            if max(reversed(verdicts), key=lambda verdict: verdict[0])[1]:
                struck.add(element.etree_element)
    return struck


def _wrapped(root: Any) -> Any:
    """With a limit on the steps that selectors take, as some need more than linear time."""
    from cssselect2 import ElementWrapper

    steps, most = count(), _STEPS_PER_ELEMENT * sum(1 for _ in root.iter())

    def counted(elements: Iterator[Any]) -> Iterator[Any]:
        for element in elements:
            if next(steps) > most:
                raise _TooIntricate
            yield element

    def chain(element: Any, link: str) -> Iterator[Any]:
        while (element := getattr(element, link)) is not None:
            yield element

    members = {
        "ancestors": property(lambda self: counted(chain(self, "parent"))),
        "previous_siblings": property(lambda self: counted(chain(self, "previous"))),
        "iter_children": lambda self: counted(ElementWrapper.iter_children(self)),
    }
    wrapper: Any = type("Counted", (ElementWrapper,), members)
    return wrapper.from_html_root(root)


def _rules(rules: list[Any], outer: str) -> Iterator[tuple[str, tuple[bool, bool]]]:
    """The selectors of each declaration of a decoration, in the sheet's order."""
    import tinycss2

    if outer:
        yield from ((outer, verdict) for verdict in _verdicts(rules))
    for rule in rules:
        if rule.type not in ("qualified-rule", "at-rule") or rule.content is None:
            continue
        prelude, selectors = tinycss2.serialize(rule.prelude).strip(), outer
        if rule.type == "qualified-rule":
            nested = prelude if "&" in prelude else f"& {prelude}"
            selectors = nested.replace("&", f":is({outer})") if outer else prelude
            if outer and len(selectors) > _LONGEST_SELECTOR:
                raise _TooIntricate
        elif rule.lower_at_keyword not in _GROUPS or not _is_on_screen(prelude):
            continue
        yield from _rules(tinycss2.parse_blocks_contents(rule.content, True, True), selectors)


def _verdicts(declarations: list[Any]) -> Iterator[tuple[bool, bool]]:
    """Whether each is important, and whether it strikes."""
    for each in declarations:
        if each.type == "declaration" and each.lower_name in _PROPERTIES:
            yield each.important, any(getattr(token, "lower_value", "") == _STROKE for token in each.value)


def _mark_rival_prices(root: Any, struck: set[Any]) -> None:
    """Two prices side by side are what a stylesheet that we don't have most often tells apart."""
    for first in root.iter("span", "div", "p", "b", "strong", "em", "small"):
        if (second := first.getnext()) is None or len((first.tail or "").strip()) > 0:
            continue
        if first.get("class") != second.get("class") and _is_price(first) and _is_price(second):
            inside = [*first.iter(), *second.iter()]
            if not any(
                e in struck or e.tag in ("s", "del", "strike") or _STROKE in str(e.attrib) for e in inside
            ):
                doubt = unread("stylesheet", "one of these two prices may be struck out")
                first.tail = f" {doubt} "


def _is_price(element: Any) -> bool:
    if len(element) > 3 or any(len(child) > 3 for child in element):
        return False
    text = " ".join(element.text_content().split())
    return len(text) <= _LONGEST_PRICE and is_number(text) and split_unit(text)[1] not in ("", "%")
