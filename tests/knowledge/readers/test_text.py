import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.knowledge.readers.reading import grid, read_all, read_one, refusal, tables, texts

WESTERN = "The café in Zürich costs €5 – that’s “cheap”."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((WESTERN, name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        ("Größe und Maße, São João, AÇÃO, déjà créée, ¿qué? 20 °C, 5 m²", "cp1252"),
        ("東京の売上は前年より増えました。", "shift_jis"),
        ("東京の売上は前年より増えました。", "euc_jp"),
        ("東京の売上は前年より増えました。", "utf-16"),
        ("Tea,£5", "cp1252"),
        ("①,㈱山田の売上", "cp932"),
        ("公司今年的销售额比去年增加了。", "gbk"),
        ("姓名,城市", "gbk"),
        ("公司今年的銷售額比去年增加了。", "big5"),
        ("올해 매출은 작년보다 늘었습니다.", "euc_kr"),
        ("Выручка компании в этом году выросла, а расходы на материалы снизились.", "cp1251"),
        ("Przychody spółki wzrosły w tym roku, a koszty materiałów są niższe niż były.", "cp1250"),
    ],
)
def test_encodings(text, encoding):
    assert texts(read_one(f"{text}\r\n".encode(encoding), "NOTE.TXT")) == [text]


def test_a_guessed_encoding_is_reported():
    assert "cp932" in read_one("東京の売上".encode("shift_jis"), "a.txt").warnings[0]
    assert "guessed" in read_one(WESTERN.encode() + b"\n\nbad \xff", "a.txt").warnings[0]
    assert read_one(WESTERN, "a.txt").warnings == ()


def test_a_log_loses_its_colours():
    assert texts(read_one("\x1b[31mfailed\x1b[0m twice", "a.log")) == ["failed twice"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Pay ~~$8~~ <del>$7</del> $9, `~~a~~`.", ["Pay [struck out: $8] [struck out: $7] $9, `~~a~~`."]),
        ("10<sup>6</sup> turns", ["10^6 turns"]),
        (
            "1. Mix\n1. Bake\n   - slowly\n\n   Then wait.\n1. Eat",
            ["1. Mix", "2. Bake", "slowly", "Then wait.", "3. Eat"],
        ),
        ("4) Mix\n7) Eat", ["4) Mix", "7) Eat"]),
    ],
)
def test_markdown_shows_what_a_preview_would(source, expected):
    assert texts(read_one(source, "a.md")) == expected


def test_an_html_table_in_markdown():
    (table,) = tables(read_one("<table><tr><th>a<th>b<tr><td>x<td><s>1</s> 2</table>", "a.md"))
    assert grid(table) == [["a", "b"], ["x", "[struck out: 1] 2"]]


def test_wrapped_lines_are_joined_and_lists_are_not():
    document = read_one("It was\nwrapped.\n\nTo do:\n- one\n- two", "a.txt")
    assert texts(document) == ["It was wrapped.", "To do:\n- one\n- two"]


def test_markdown():
    document = read_one(
        "---\ntitle: Report\ndate: 2024-01-15\ntags: [a, b]\n---\n# Results\n\nSales *rose*\nby [5%](x).\n\n"
        "## Spending (in millions)\n\n| Item | 2023 |\n|---|--:|\n| Plant | **(12)** |\n\n"
        "```\n# not a heading\n```\n\n## Open questions\n",
        "a.md",
    )
    assert (document.title, document.metadata) == ("Report", {"date": "2024-01-15", "tags": "a, b"})
    assert texts(document) == ["Sales *rose* by [5%](x).", "# not a heading", "Open questions"]
    (table,) = tables(document)
    assert grid(table) == [["Item", "2023"], ["Plant", "(12)"]]
    assert (table.unit, table.place.headings) == ("in millions", ("Results", "Spending (in millions)"))


@pytest.mark.parametrize(
    ("above", "below", "caption", "unit"),
    [
        ("Capital spending\n\n(In thousands of EUR)", "", "Capital spending", "in thousands of EUR"),
        ("", "Table 2: Spending ($ in millions)", "Table 2: Spending ($ in millions)", "$ in millions"),
        ("Spending", "All amounts in billions.", "Spending", "in billions"),
        ("We spent $5 million in thousands of shops.", "", "", ""),
    ],
)
def test_caption_and_unit_beside_a_table(above, below, caption, unit):
    (table,) = tables(read_one(f"{above}\n\n| a | b |\n|-|-|\n| x | 1 |\n\n{below}", "a.md"))
    assert (table.caption, table.unit) == (caption, unit)


def test_a_bad_row_does_not_lose_the_others():
    rows = ['{"id": 1, "title": "A", "text": " x\\n", "year": 2020, "tags": []}', "{", '{"text": "y"}']
    first, second = read_all("\n".join([*rows, '{"id": 1, "text": "z"}', '{"id": 5}']), "a.jsonl")
    assert (first.id, first.title, texts(first), first.metadata) == ("1", "A", [" x\n"], {"year": "2020"})
    assert second.id == "a.jsonl#3"
    assert [warning[:6] for warning in first.warnings + second.warnings] == ["line 2", "line 4", "line 5"]
    assert "line 1" in refusal("[1]", "a.jsonl")


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_a_rows_text_is_unchanged(rows):
    lines = (json.dumps({"id": at, "text": text}, ensure_ascii=False) for at, text in enumerate(rows))
    assert [texts(document)[0] for document in read_all("\n".join(lines), "a.jsonl")] == rows


def test_json():
    document = read_one('{"name": "Shop", "stock": {"items": [{"n": "a", "v": 1.50}, {"n": "b"}]}}', "a.json")
    (table,) = tables(document)
    assert texts(document) == ["name: Shop"]
    assert (table.place.label, grid(table)) == ("stock.items", [["n", "v"], ["a", "1.50"], ["b", ""]])
    assert "line 2" in refusal('{\n"a": }', "a.json")


@given(st.lists(st.sampled_from(["", "def f():", "    return 1"]), max_size=150))
def test_code_blocks_name_their_lines_and_lose_none(lines):
    lines = [*lines, "end"]
    blocks = read_one("\n".join(lines), "a.py").blocks
    for block in blocks:
        first, *last = map(int, block.place.label.split()[1].split("-"))
        assert block.text == "\n".join(lines[first - 1 : max([first, *last])])
    assert " ".join(block.text for block in blocks).split() == " ".join(lines).split()
