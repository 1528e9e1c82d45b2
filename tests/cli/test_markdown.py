"""A model's Markdown in a terminal, whole and a piece at a time."""

import io
import random

import pytest
from rich.console import Console

from planhop.cli.markdown import MarkdownStream

ANSWER = """## Offers [1]

The **best** is *Alder* [1][2], by `rows[1]`; 2*3*4 is __so__.

3. First
   - inner [2]
4. Second

   ```sql
   SELECT x[1]

   FROM **t**
   ```

| Offer | Price |
|---|--:|
| **A** \\| B | 10 [1] |

> 5% a year

[bank](https://a.example) <b>x</b> [red]y[/red] &#27; \x1b[2J
[1]: kept"""


def drawn(pieces, **options):
    console, typesetter, last = Console(file=io.StringIO(), width=70, **options), MarkdownStream(), None
    for piece in pieces:
        final, last = typesetter.add(piece)
        if final:
            console.print(final)
    if last:
        console.print(last)
    return "\n".join(line.rstrip() for line in console.file.getvalue().splitlines())


def test_each_form_is_laid_out_and_the_rest_stays_text():
    assert drawn([ANSWER]).splitlines() == [
        "Offers [1]",
        "",
        "The best is Alder [1][2], by rows[1]; 2*3*4 is __so__.",
        "",
        "3. First",
        "   - inner [2]",
        "4. Second",
        "     SELECT x[1]",
        "",
        "     FROM **t**",
        "",
        " Offer    Price",
        "────────────────",
        " A | B   10 [1]",
        "",
        "> 5% a year",
        "",
        r"[bank](https://a.example) <b>x</b> [red]y[/red] &#27; \u001b[2J",
        "[1]: kept",
    ]


def test_a_number_in_code_is_no_citation():
    shown = drawn(["So [1], by `rows[2]`."], force_terminal=True, color_system="standard", no_color=False)
    assert ("\x1b[36m[1]" in shown, "\x1b[33mrows[2]" in shown) == (True, True)


def test_a_row_with_too_many_cells_loses_none():
    assert "three" in drawn(["| a | b |\n|---|---|\n| one | two | three |"])


@pytest.mark.parametrize("seed", range(5))
def test_it_comes_out_the_same_however_it_is_cut(seed):
    cuts = sorted(random.Random(seed).sample(range(len(ANSWER)), 40 * seed + 10))
    assert drawn(ANSWER[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)) == drawn(
        [ANSWER]
    )
