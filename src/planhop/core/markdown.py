"""How an answer's Markdown is parsed. HTML, links and images stay text, so a document can plant none."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

_NO_EMPHASIS = re.compile(r"__+|(?<=[\w)])\*(?=[^\W_]|\()|(?<=\d)\*\*(?=\d)")
"""As in __init__.py and 2*3*4."""


def _formula(state: StateInline, silent: bool) -> bool:
    if found := _NO_EMPHASIS.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


PARSER = MarkdownIt("zero").enable(
    [
        *("heading", "list", "blockquote", "fence", "hr", "table"),
        *("newline", "escape", "backticks", "emphasis", "strikethrough"),
    ]
)
PARSER.inline.ruler.before("emphasis", "formula", _formula)


def drops_cells(table: SyntaxTreeNode, lines: Sequence[str]) -> bool:
    """Whether a row, among the `lines` that were parsed, has cells for which the table has no column."""
    columns, written = len(table.children[0].children[0].children), lines[slice(*table.map or (0, 0))]
    return any(len(re.findall(r"(?<!\\)\|", line.strip().strip("|"))) >= columns for line in written)
