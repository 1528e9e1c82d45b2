"""Spreadsheets. What is in the file picks the reader, as workbooks often have the wrong suffix."""

from collections.abc import Iterable, Iterator

from planhop.knowledge.document import Document
from planhop.knowledge.readers.decoding import OLD_OFFICE
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.packages import open_package, parse_xml, properties, refuse_if_encrypted
from planhop.knowledge.readers.workbooks.ods import Spreadsheet
from planhop.knowledge.readers.workbooks.sheet import Sheet
from planhop.knowledge.readers.workbooks.xls import xls_sheets
from planhop.knowledge.readers.workbooks.xlsb import xlsb_sheets
from planhop.knowledge.readers.workbooks.xlsx import Workbook


def read_workbook(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    refuse_if_encrypted(data)
    if data.startswith(OLD_OFFICE):
        yield _outline(xls_sheets(data, limits)).document()
        return
    is_open_document = name.lower().endswith(".ods")
    with open_package(data, ".ods" if is_open_document else ".xlsx", limits) as package:
        names = package.namelist()
        if is_open_document:
            outline = _outline(Spreadsheet(package, limits).sheets())
        elif "xl/workbook.bin" in names:
            outline = _outline(xlsb_sheets(data, package, limits))
        else:
            outline = _outline(Workbook(package, limits).sheets())
        core = parse_xml(package.read("docProps/core.xml") if "docProps/core.xml" in names else b"<none/>")
    yield outline.document(core.findtext("{*}title") or "", properties(core.findtext("{*}creator"), None))


def _outline(sheets: Iterable[Sheet]) -> Outline:
    outline = Outline()
    for sheet in sheets:
        sheet.write(outline)
    return outline
