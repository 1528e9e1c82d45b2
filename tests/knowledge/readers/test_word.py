import io

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from tests.knowledge.readers.reading import grid, read_one, refusal, saved, tables, texts

SPACES = nsdecls("w", "m", "a", "r", "c", "dgm")


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def math(tag, **parts):
    inner = "".join(f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in parts.items())
    return f"<m:oMath><m:{tag}>{inner}</m:{tag}></m:oMath>"


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{kind}</w:ffData></w:fldChar></w:r>'


def with_paragraphs(*paragraphs, file=None):
    file = file or docx.Document()
    for xml in paragraphs:
        file.element.body[-1].addprevious(parse_xml(f"<w:p {SPACES}>{xml}</w:p>"))
    return file


UP = '<w:vertAlign w:val="superscript"/>'
LINES = [
    (
        run("Wait ") + run("1", "<w:strike/>") + run("0", "<w:dstrike/>") + run("15"),
        "Wait [struck out: 10]15",
    ),
    (run("Go. Stop.", "<w:strike/>"), "[struck out: Go.] [struck out: Stop.]"),
    (run("kept", '<w:strike w:val="0"/>'), "kept"),
    (run("old", '<w:rStyle w:val="Gone"/>'), "[struck out: old]"),
    (run("10") + run("-", UP) + run("3", UP) + run(" on the 2") + run("nd", UP), "10^-3 on the 2nd"),
    ('<w:r><w:sym w:font="Symbol" w:char="F02D"/></w:r>' + run("4 °C"), "−4 °C"),
    (run("5 ") + run("mW", '<w:rFonts w:ascii="Symbol"/>'), "5 μΩ"),
    (
        '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Odd" w:char="F041"/></w:r>',
        "☑[symbol not read]",
    ),
    (math("f", num="a+b", den="2"), "(a+b)/2"),
    (run("1") + math("f", num="1", den="2"), "1 1/2"),
    (math("sSup", e="10", sup="-5"), "10^-5"),
    (math("rad", deg="", e="x+1"), "√(x+1)"),
    (field("<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>") + run(" Yes"), "[x] Yes"),
    (field("<w:checkBox><w:default w:val='0'/></w:checkBox>") + run(" No"), "[ ] No"),
    (
        field("<w:ddList><w:result w:val='1'/><w:listEntry w:val='A'/><w:listEntry w:val='B'/></w:ddList>"),
        "B",
    ),
    (
        f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Type')}</w:sdtContent></w:sdt>",
        "[not filled in]",
    ),
]


def test_a_line_reads_as_it_looks():
    file = docx.Document()
    file.styles.add_style("Gone", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.strike = True
    document = read_one(saved(with_paragraphs(*(xml for xml, _ in LINES), file=file)), "a.docx")
    assert texts(document) == [text for _, text in LINES]
    assert document.warnings == ("1 symbol was not read, as the text says there",)


def test_automatic_numbers():
    def level(at, kind, text):
        settings = f'<w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{at}">{settings}</w:lvl>'

    def item(number, depth):
        place = f'<w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/>'
        return f"<w:pPr><w:numPr>{place}</w:numPr></w:pPr>{run('x')}"

    file = docx.Document()
    levels = (
        level(0, "upperRoman", "Part %1") + level(1, "decimal", "%1.%2") + level(2, "lowerLetter", "(%3)")
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    for xml in (
        f'<w:abstractNum {SPACES} w:abstractNumId="90">{levels}</w:abstractNum>',
        f'<w:num {SPACES} w:numId="91"><w:abstractNumId w:val="90"/></w:num>',
        f'<w:num {SPACES} w:numId="92"><w:abstractNumId w:val="90"/>{restart}</w:num>',
    ):
        file.part.numbering_part.element.append(parse_xml(xml))
    with_paragraphs(
        *(item(91, depth) for depth in (0, 1, 2, 2, 1, 2, 0, 1)), item(92, 0), item(92, 0), file=file
    )
    for style in ("List Number", "List Bullet", "List Number"):
        file.add_paragraph("x", style)
    assert [text.removesuffix("x").strip() for text in texts(read_one(saved(file), "a.docx"))] == [
        *("Part I", "I.1", "(a)", "(b)", "I.2", "(a)", "Part II", "II.1", "Part VII", "Part VIII"),
        *("1.", "", "2."),
    ]


def test_headers_and_footers_stand_once_and_comments_are_marked():
    file = docx.Document()
    file.add_comment(file.add_paragraph("Body.").runs, "Check this")
    for section in (file.sections[0], file.add_section()):
        section.header.is_linked_to_previous = False
        section.header.paragraphs[0].text = "Form 12, second issue"
    file.sections[0].footer.paragraphs[0].text = "3"
    assert [(block.place.label, block.text) for block in read_one(saved(file), "a.docx").blocks] == [
        ("", "Body."),
        ("", "[comment: Check this]"),
        ("header", "Form 12, second issue"),
    ]


def fill(table, rows):
    for row, values in zip(table.rows, rows, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    return table


@pytest.mark.parametrize("outer", [[[""]], [["Van", "Rates"], ["Large", ""]]])
def test_a_table_inside_a_table(outer):
    inner = [["Day", "Fee"], ["Monday", "5"], ["Sunday", "9"]]
    file = docx.Document()
    fill(fill(file.add_table(len(outer), len(outer)), outer).rows[-1].cells[-1].add_table(3, 2), inner)
    found = tables(read_one(saved(file), "a.docx"))[-1]
    assert (grid(found), found.caption) == (inner, outer[-1][0])


def test_a_merged_amount_is_there_once():
    file = docx.Document()
    table = fill(file.add_table(3, 2), [["Item", "Post"], ["Cup", "4"], ["Jug", ""]])
    table.cell(1, 1).merge(table.cell(2, 1))
    assert grid(tables(read_one(saved(file), "a.docx"))[0])[2] == ["Jug", "4 [shared with the row above]"]


def test_charts_and_smart_art():
    file = docx.Document()

    def graphic(name, xml, reference):
        part = Part(PackURI(f"/word/{name}.xml"), "application/xml", xml.encode(), file.part.package)
        inner = reference.format(file.part.relate_to(part, name))
        return (
            f"<w:r><w:drawing><a:graphic><a:graphicData>{inner}</a:graphicData></a:graphic></w:drawing></w:r>"
        )

    def box(key, text):
        return f'<dgm:pt modelId="{key}"><dgm:t><a:p><a:r><a:t>{text}</a:t></a:r></a:p></dgm:t></dgm:pt>'

    chart = f"""<c:chartSpace {SPACES}><c:chart><c:plotArea><c:pieChart><c:ser><c:tx><c:v>Share</c:v></c:tx>
        <c:cat><c:strLit><c:pt idx="0"><c:v>Web</c:v></c:pt></c:strLit></c:cat>
        <c:val><c:numLit><c:formatCode>0%</c:formatCode><c:pt idx="0"><c:v>0.2</c:v></c:pt></c:numLit></c:val>
        </c:ser></c:pieChart></c:plotArea></c:chart></c:chartSpace>"""
    boxes = box(1, "Ida") + box(2, "Jo")
    model = f'<dgm:dataModel {SPACES}>{boxes}<dgm:cxn srcId="1" destId="2"/></dgm:dataModel>'
    drawings = (
        graphic("chart", chart, '<c:chart r:id="{}"/>'),
        graphic("data", model, '<dgm:relIds r:dm="{}"/>'),
    )
    document = read_one(saved(with_paragraphs(*drawings, file=file)), "a.docx")
    assert (grid(tables(document)[0]), texts(document)) == (
        [["", "Share"], ["Web", "20%"]],
        ["Ida\nIda > Jo"],
    )


def test_a_picture_is_marked_and_reported():
    picture = io.BytesIO()
    Image.new("L", (9, 9)).save(picture, "PNG")
    file = docx.Document()
    shape = file.add_picture(picture)
    assert "no text" in refusal(saved(file), "a.docx")
    shape._inline.docPr.set("descr", "Floor plan")
    document = read_one(saved(file), "a.docx")
    assert texts(document) == ["[picture not read: Floor plan]"]
    assert "1 picture was not read" in document.warnings[0]
