"""The page's reader of the Markdown that a model writes."""

import random
import re

import pytest

from tests.browser.kit import MARKUP

pytestmark = pytest.mark.asyncio(loop_scope="session")

RENDER = """async ([texts, unfinished]) => {
    const { markdown } = await import("/assets/shared/markdown.js");
    const cite = (number) =>
        number <= 2 ? Object.assign(document.createElement("cite"), { textContent: number }) : null;
    return texts.map((text) => {
        const node = document.createElement("div");
        node.append(...markdown(text, cite, unfinished));
        const all = [...node.querySelectorAll("*")];
        const honest = all.every((each) => each.localName !== "a" || each.getAttribute("href") === each.text);
        for (const each of all) {
            if (each.matches("span, div, thead, tbody")) each.replaceWith(...each.childNodes);
            for (const name of each.getAttributeNames())
                if (!["value", "data-align"].includes(name)) each.removeAttribute(name);
        }
        const tags = all.map((each) => each.localName);
        return { html: node.innerHTML, text: node.textContent, tags, honest };
    });
}"""
BLOCKS = "p h3 h4 h5 h6 ul ol li pre hr blockquote div table thead tbody tr th td"
TAGS = {*BLOCKS.split(), "a", "span", "cite", "strong", "em", "s", "code", "br"}

WHOLE = {
    "# One [1]\n### Three": "<h3>One <cite>1</cite></h3><h4>Three</h4>",
    "**Tampere** [1][2], *so* [1, 2] and ~~no~~ [9].": (
        "<p><strong>Tampere</strong> <cite>1</cite><cite>2</cite>, <em>so</em> <cite>1</cite><cite>2</cite>"
        " and <s>no</s> [9].</p>"
    ),
    "**a *b*** ***c** d* ***e***": (
        "<p><strong>a <em>b</em></strong> <em><strong>c</strong> d</em> <strong><em>e</em></strong></p>"
    ),
    "这是**重点**。 **Sum:** _a_": "<p>这是<strong>重点</strong>。 <strong>Sum:</strong> <em>a</em></p>",
    "2*3*4, 5 * 6, 2**8 or 2**9, a_b_c, __init__, ~5~7 \\*": (
        "<p>2*3*4, 5 * 6, 2**8 or 2**9, a_b_c, __init__, ~5~7 *</p>"
    ),
    "`rows[1]` and ``a`**b**`` [2]": "<p><code>rows[1]</code> and <code>a`**b**</code> <cite>2</cite></p>",
    "See:\n```python\nx[1] = **y\n\n# z\n```\nDone": "<p>See:</p><pre>x[1] = **y\n\n# z</pre><p>Done</p>",
    "3. a [1]\n  - b\n    - c\n\n4. d\n\n   ```\n   e[1]\n   ```": (
        '<ol><li value="3"><p>a <cite>1</cite></p><ul><li><p>b</p><ul><li><p>c</p></li></ul></li></ul></li>'
        '<li value="4"><p>d</p><pre>e[1]</pre></li></ol>'
    ),
    "So:\n|a|b|\n|:--|--:|\n|**x** [1]|1 \\| 2<br>3|more|": (
        '<p>So:</p><table><tr><th>a</th><th data-align="right">b</th></tr><tr><td><strong>x</strong> '
        '<cite>1</cite></td><td data-align="right">1 | 2<br>3</td><td>more</td></tr></table>'
    ),
    "> Said [1]\n\n---\n> 5%": "<blockquote><p>Said <cite>1</cite></p></blockquote><hr><p>&gt; 5%</p>",
    "[a](https://a.example/x) ![i](https://a.example/i.png) [x](javascript:y) (https://a.example/b_(c)).": (
        "<p>a (<a>https://a.example/x</a>) i (<a>https://a.example/i.png</a>) [x](javascript:y) "
        "(<a>https://a.example/b_(c)</a>).</p>"
    ),
    "It is **open and `so": "<p>It is **open and `so</p>",
}
UNFINISHED = {
    "It is **Tamp": "<p>It is <strong>Tamp</strong></p>",
    "- Use `rows[1]": "<ul><li><p>Use <code>rows[1]</code></p></li></ul>",
    "```\nrows[1]": "<pre>rows[1]</pre>",
    "| a | b |\n|--": "<table><tr><th>a</th><th>b</th></tr></table>",
}
PIECES = [
    MARKUP,
    "](javascript:x)",
    "https://a.example/b",
    "```",
    "[1]",
    "[7]",
    "é🚲",
    "word",
    "  ",
    "- ",
    "# ",
]
PIECES += ["\n|-|-|\n", "**", "***", "~~", "> ", *"`|\\*_[]()! \n\n\n\t"]


def render(tab, texts, unfinished):
    return tab.page.evaluate(RENDER, [[*texts], unfinished])


async def test_what_a_model_writes_is_laid_out_whole_and_as_it_streams(visit):
    tab = await visit()
    for cases, unfinished in ((WHOLE, False), (UNFINISHED, True)):
        assert [each["html"] for each in await render(tab, cases, unfinished)] == [*cases.values()]


async def test_any_text_keeps_its_words_and_becomes_no_markup(visit):
    tab, chance = await visit(), random.Random(1)
    texts = ["".join(chance.choices(PIECES, k=chance.randrange(25))) for _ in range(1500)]
    texts += [text[:end] for text in WHOLE for end in range(len(text))]
    texts += [piece * 3000 for piece in (*PIECES, "*a ", "**a *", "- a\n  ", "[a](https://")]
    for unfinished in (False, True):
        for text, shown in zip(texts, await render(tab, texts, unfinished), strict=True):
            assert (set(shown["tags"]) <= TAGS, shown["honest"]) == (True, True), text
            if "```" not in text and "~~~" not in text:  # what follows a fence only names its language
                assert letters(shown["text"]) == letters(text), text


def letters(text):
    return re.sub(r"[\W\d_]", "", re.sub("<br>", "", text))
