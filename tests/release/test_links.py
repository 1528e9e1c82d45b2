"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.release.pages import ROOT

_FILES = sorted(
    file for pattern in ("*.md", "docs/**/*.md", "benchmarks/**/README.md") for file in ROOT.glob(pattern)
)


def tokens(file):
    return MarkdownIt().enable("table").parse(file.read_text("utf-8"))


def anchors(file):
    """As GitHub makes them: a repeated heading gets a number."""
    found = []
    for opening, heading in pairwise(tokens(file)):
        if opening.type == "heading_open":
            text = "".join(each.content for each in heading.children)
            found.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {*found, *(f"{each}-{n}" for each in found for n in range(1, found.count(each)))}


def resolves(link, file):
    url = urlsplit(link)
    target = file.parent / unquote(url.path) if url.path else file
    return bool(url.scheme) or (target.exists() and (not url.fragment or url.fragment in anchors(target)))


@pytest.mark.parametrize("file", _FILES, ids=lambda file: str(file.relative_to(ROOT)))
def test_links_resolve(file):
    inline = (each for block in tokens(file) for each in block.children or ())
    links = {link for each in inline if (link := each.attrGet("href") or each.attrGet("src"))}
    assert not [link for link in links if not resolves(link, file)]
