"""The code in the README and the docs."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks(*languages):
    """All of them, if no language is named."""
    for page in PAGES:
        text = page.read_text("utf-8")
        for found in _FENCED.finditer(text):
            if not languages or found[2] in languages:
                yield Block(
                    page.name, text.count("\n", 0, found.start()) + 1, found[2], textwrap.dedent(found[3])
                )


def spans():
    """What stands in backticks in the prose, with its page."""
    for page in (*PAGES, *sorted(ROOT.glob("docs/tutorials/*.md"))):
        for span in re.findall(r"`([^`]+)`", _FENCED.sub("", page.read_text("utf-8"))):
            yield page.name, " ".join(span.split())
