"""Markdown. A paragraph keeps its links and emphasis, so that a quote can be found in the file."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from planhop.knowledge.document import Document
from planhop.knowledge.readers.decoding import decode
from planhop.knowledge.readers.html import write_html
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import raised, struck
from planhop.knowledge.readers.outline import Outline

if TYPE_CHECKING:
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_STYLED = re.compile(
    r"`[^`]*`|~~(?![\s~])(?P<tildes>[^~]+(?:~[^~]+)?)(?<!\s)~~|<sup>(?P<raised>[^<]+)</sup>"
    r"|<(?P<tag>s|del|strike)>(?P<tagged>[^<]+)</(?P=tag)>"
)


def read_markdown(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    from markdown_it import MarkdownIt

    text, warnings = decode(data)
    metadata, text = _front_matter(text)
    parser = MarkdownIt("commonmark", {"maxNesting": limits.depth + 2}).enable("table").disable("inline")
    outline = Outline(warnings)
    tokens = iter(parser.parse(text))
    numbers: list[int | None] = []
    label = ""
    for token in tokens:
        limits.check("depth", token.level)
        if token.type == "heading_open":
            outline.heading(label + _unmarked(next(tokens).content), int(token.tag[1]))
        elif token.type == "table_open":
            outline.table(_grid(tokens), header_rows=1)
        elif token.type == "inline":
            outline.paragraph(
                label + _as_shown(" ".join(line.strip(" \t") for line in token.content.split("\n")))
            )
        elif token.type in ("fence", "code_block"):
            outline.paragraph(token.content, code=True)
        elif token.type == "html_block" and "</table>" in token.content and "<table" in token.content:
            write_html(token.content, outline, limits)
        elif token.type == "html_block":
            outline.paragraph(_as_shown(token.content))
        if token.type != "paragraph_open":
            label = _label(token, numbers)
    yield outline.document(metadata.pop("title", ""), metadata)


def _label(token: "Token", numbers: list[int | None]) -> str:
    """The number of the item that a token opens. `numbers` has the next of each open list."""
    if token.type.endswith("_list_open"):
        numbers.append(int(token.attrGet("start") or 1) if token.tag == "ol" else None)
    elif token.type.endswith("_list_close"):
        numbers.pop()
    elif token.type == "list_item_open" and (number := numbers[-1]) is not None:
        written = int(token.info or 0)  # Lists may be numbered 1, 1, 1.
        number = max(number, written)
        numbers[-1] = number + 1
        return f"{number}{token.markup} "
    return ""


def _as_shown(text: str) -> str:
    """With the markers that other formats have for struck and raised text."""

    def marked(match: re.Match[str]) -> str:
        if match["raised"]:
            return raised(match["raised"])
        return struck(gone) if (gone := match["tildes"] or match["tagged"]) else match[0]

    return _STYLED.sub(marked, text) if "~~" in text or "</" in text else text


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """What is not a YAML mapping stays in the text: it may be prose between two rules."""
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    import yaml

    try:
        fields = yaml.load(match[1], yaml.BaseLoader)  # Builds only strings, lists and dicts.
    except yaml.YAMLError:
        fields = None
    if not isinstance(fields, dict):
        return {}, f"{match[1]}\n\n{text[match.end() :]}"
    metadata = {}
    for key, value in fields.items():
        items = value if isinstance(value, list) else [value]
        if value and all(isinstance(item, str) for item in items):
            metadata[key] = ", ".join(dict.fromkeys(items))
    return metadata, text[match.end() :]


def _grid(tokens: Iterator["Token"]) -> list[list[str]]:
    grid: list[list[str]] = []
    for token in takewhile(lambda token: token.type != "table_close", tokens):
        if token.type == "tr_open":
            grid.append([])
        elif token.type == "inline":
            grid[-1].append(_unmarked(token.content))
    return grid


def _unmarked(text: str) -> str:
    """A cell or heading without the emphasis around it, so that a bold total is still a number."""
    match = re.fullmatch(r"(\*{1,3}|_{1,3}|`)([^*`]+?)\1", text)
    return _as_shown(match[2] if match else text)
