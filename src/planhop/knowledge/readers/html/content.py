"""Tells a page's content from what surrounds it, and from what no visitor can ever see."""

import re
from typing import Any

from planhop.knowledge.readers.html.stylesheets import Loader, struck_by_stylesheets

_NEVER = frozenset("head script style template noscript nav svg datalist rt rp ix:header".split())  # noqa: SIM905
_MARGIN_ROLES = {"banner": "header", "contentinfo": "footer", "complementary": "aside"}
_MARGIN_NAME = re.compile(r"(?:site-|main-|top-|page-)?(?:(footer)|sidebar)")
_LINKS_NAME = re.compile(r"(site-|main-|top-)?(nav|navbar|navigation|menu|breadcrumbs?|toc)")
_CHROME_NAME = re.compile(
    r"cookies?-(banner|notice|consent)|skip-link|headerlink|noprint|navbox|"
    r"mw-editsection|mw-jump-link|mw-portlet|catlinks"
)
_PANEL_NAME = re.compile(
    r"(?<![a-z])(accordion|collaps\w+|tabs?|pane|panel|answer|faq|spoiler|toggle|modal|slide|more)(?![a-z])"
)
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_REFERENCES = (
    "aria-controls",
    "href",
    "data-target",
    "data-bs-target",
    "data-tab",
    "popovertarget",
    "onclick",
)


class Page:
    def __init__(self, root: Any, load: Loader) -> None:
        self.has_unseen_text = False
        self._root = root
        self._controls: dict[str, Any] | None = None
        self._named_tabs: set[Any] = set()
        self._struck = struck_by_stylesheets(root, load)

    def is_content(self, element: Any) -> bool:
        if element.tag in _NEVER:
            return False
        if not element.attrib or element.tag == "body":
            return True
        names = _names(element)
        if element.get("role") in ("navigation", "search") or (element.tag == "sup" and "reference" in names):
            return False
        if (
            names
            and element.tag not in ("table", "tr", "td")
            and (
                any(map(_CHROME_NAME.fullmatch, names))
                or (any(map(_LINKS_NAME.fullmatch, names)) and is_links(element))
            )
        ):
            return element.find(".//h1") is not None
        if is_hidden(element) and not self._opens(element):
            self.has_unseen_text = self.has_unseen_text or any(map(str.strip, element.itertext()))
            return False
        return True

    def margin(self, element: Any) -> str:
        """Which it is of the page's own "header", "footer" and "aside", if any."""
        tag = element.tag
        kind = tag if tag in ("header", "footer", "aside") else _MARGIN_ROLES.get(element.get("role"), "")
        if (
            not kind
            and tag == "div"
            and (named := next(filter(None, map(_MARGIN_NAME.fullmatch, _names(element))), None))
        ):
            kind = named[1] or "aside"
        is_inner = kind and element.xpath(
            "ancestor::article | ancestor::main | ancestor::section | ancestor::blockquote | .//h1 | .//main"
        )
        return "" if is_inner else kind

    def is_struck(self, element: Any) -> bool:
        if element.tag in ("s", "del", "strike") or element in self._struck:
            return True
        if not element.attrib:
            return False
        classes = element.get("class", "")
        return "line-through" in element.get("style", "") or any(
            name in ("line-through", "text-decoration-line-through") for name in classes.split()
        )

    def tab_of(self, panel: Any) -> Any:
        """The tab that shows a panel. It stands apart, and may be all that says what the panel is about."""
        is_panel = panel.get("role") == "tabpanel" or "tab-pane" in panel.get("class", "")
        if not is_panel or (tab := self._control(panel)) in self._named_tabs:
            return None
        self._named_tabs.add(tab)
        return tab

    def _control(self, element: Any) -> Any:
        if self._controls is None:
            self._controls = {}
            for reference in (found for name in _REFERENCES for found in self._root.xpath(f"//@{name}")):
                if reference.attrname != "href" or reference.startswith("#"):
                    for name in re.findall(r"[\w:-]+", reference):
                        self._controls.setdefault(name, reference.getparent())
        return self._controls.get(element.get("id", ""))

    def _opens(self, element: Any) -> bool:
        """Does a click show it, as with a tab, an accordion or a dialog?"""
        before = element.getprevious()
        return (
            element.get("hidden") == "until-found"
            or element.tag in ("dd", "dialog")
            or element.get("role") in ("tabpanel", "region", "dialog")
            or bool(_PANEL_NAME.search(f"{element.get('class', '')} {element.get('id', '')}".lower()))
            or self._control(element) is not None
            or (before is not None and any(map(_is_switch, (before, *before[:3]))))
        )


def _is_switch(element: Any) -> bool:
    return (
        element.tag == "button"
        or any(name in element.attrib for name in ("aria-expanded", "onclick", "@click", "x-on:click"))
        or bool(_PANEL_NAME.search(element.get("class", "").lower()))
    )


def is_hidden(element: Any) -> bool:
    return element.get("hidden") is not None or bool(_HIDDEN.search(element.get("style", "")))


def is_links(element: Any) -> bool:
    """Is most of its text that of links and buttons? A restaurant's menu is no navigation."""
    text = element.xpath("string-length(translate(normalize-space(), ' ', ''))")
    links = (
        link
        for link in element.iter("a", "button")
        if not link.get("href", "").startswith(("tel:", "mailto:"))
    )
    return bool(2 * sum(len("".join(link.text_content().split())) for link in links) >= text)


def _names(element: Any) -> list[str]:
    """Other than on a `div`, an id is as likely made from a heading's words."""
    names: list[str] = element.get("class", "").lower().split()
    return [*names, element.get("id", "").lower()] if element.tag == "div" else names
