"""Writes an analyst's folder on three made-up companies: python benchmarks/make_filings.py examples/filings

The same versions of the libraries give the same bytes on every run.
"""

import calendar
import csv
import io
import os
import random
import re
import sys
import zipfile
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import docx
import filings_data as data
import openpyxl
from reportlab.lib.pagesizes import LETTER
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

UNITS = "(in millions of dollars)"


@dataclass(frozen=True)
class Section:
    heading: str
    text: str
    table: list[list[str]] | None = None
    ends_page: bool = False


def line(label: str, *amounts: int) -> list[str]:
    return [label, *(f"({-amount:,})" if amount < 0 else f"{amount:,}" for amount in amounts)]


def annual_report(company: data.Company, year: int) -> list[Section]:
    now, both = company.years[year], (company.income[year], company.income[year - 1])
    revenue, before = (income.revenue for income in both)
    assert sum(now.segments.values()) == revenue
    staff = f"At the end of fiscal {year} we had {now.employees:,} employees."
    trend = f"Revenue {'rose' if revenue > before else 'fell'} by {abs(revenue / before - 1):.1%}."
    heading = ["", f"Fiscal {year}"]
    income = [
        [*heading, f"Fiscal {year - 1}"],
        line("Revenue", *(i.revenue for i in both)),
        line("Cost of sales", *(-i.cost_of_sales for i in both)),
        line("Research and development", *(-i.research for i in both)),
        line("Selling, general and administrative", *(-i.administration for i in both)),
        line("Operating income (loss)", *(i.operating for i in both)),
        line("Interest expense", *(-i.interest for i in both)),
        line("Income tax", *(-i.tax for i in both)),
        line("Net income (loss)", *(i.net for i in both)),
    ]
    segments = [heading, *(line(*segment) for segment in now.segments.items()), line("Total", revenue)]
    cash_flows = [
        heading,
        line("Cash from operating activities", now.operating_cash),
        line("Capital expenditures", -now.capital_expenditures),
        line("Free cash flow", now.operating_cash - now.capital_expenditures),
        line("Dividends paid", -now.dividends),
    ]
    balance = [
        ["", f"December 31, {year}"],
        line("Cash and cash equivalents", now.cash),
        line("Total assets", now.assets),
        line("Long-term debt", now.debt),
    ]
    return [
        Section("Our business", f"{company.business} {staff}"),
        Section("The year in review", f"{trend} {now.review}"),
        Section("Risks", company.risks, ends_page=True),
        Section("Statement of income", UNITS, income),
        Section("Revenue by segment", UNITS, segments, ends_page=True),
        Section("Selected cash flows", UNITS, cash_flows),
        Section("Balance sheet highlights", UNITS, balance),
    ]


def write_pdf(path: Path, title: str, sections: list[Section]) -> None:
    styles = getSampleStyleSheet()
    rules = [("ALIGN", (1, 0), (-1, -1), "RIGHT"), ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")]
    story = [Paragraph(title, styles["Title"])]
    for section in sections:
        story.append(Paragraph(section.heading, styles["Heading2"]))
        story.append(Paragraph(section.text.replace("&", "&amp;"), styles["BodyText"]))
        if section.table:
            widths = [240] + [100] * (len(section.table[0]) - 1)
            story.append(Table(section.table, widths, style=rules, hAlign="LEFT"))
        if section.ends_page:
            story.append(PageBreak())
    SimpleDocTemplate(str(path), pagesize=LETTER, title=title, author="", invariant=True).build(story)


def write_word(path: Path, title: str, sections: list[Section]) -> None:
    document = docx.Document()
    document.core_properties.title = title
    document.add_heading(title, 0)
    for section in sections:
        document.add_heading(section.heading, 1)
        document.add_paragraph(section.text)
        if section.table:
            table = document.add_table(0, len(section.table[0]))
            for row in section.table:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
    save_without_clock(document, path)


def write_workbook(path: Path) -> None:
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, title, columns, rows in (
        ("Fleet", "fleet at December 31, 2022", data.FLEET_COLUMNS, data.FLEET),
        ("Terminals", "containers handled in 2022 (in thousands)", data.TERMINAL_COLUMNS, data.TERMINALS),
    ):
        sheet = workbook.create_sheet(name)
        for row in ([f"Borealis Freight: {title}"], [], columns, *rows):
            sheet.append(row)
    save_without_clock(workbook, path)


def save_without_clock(document, path: Path) -> None:
    """Office files note when they were saved, in their properties and on each member of the archive."""
    saved = io.BytesIO()
    document.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == "docProps/core.xml":
                content = re.sub(rb"\d{4}-\d\d-\d\dT[\d:]{8}Z", b"2023-03-01T09:00:00Z", content)
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def write_orders(path: Path, year: int, count: int) -> None:
    chance = random.Random(year)
    customers = ["Greenway Markets", "Hilltop Grocers", "Lakeside Co-op", "Metro Pantry", "Prairie Stores"]
    prices = {
        "Oat Crunch": 31,
        "Honey Flakes": 28,
        "Trail Bars": 42,
        "Sea Salt Crisps": 24,
        "Veggie Bake": 55,
    }
    days = sorted(date(year, 1, 1) + timedelta(chance.randrange(365)) for _ in range(count))
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["Order", "Date", "Customer", "Region", "Product", "Cases", "Amount (USD)", "Status"])
        for number, day in enumerate(days, 1):
            customer, region = (
                chance.choice(customers),
                chance.choice(["Midwest", "Northeast", "South", "West"]),
            )
            product, cases = chance.choice(list(prices)), chance.randrange(20, 900)
            status = chance.choices(["Delivered", "Returned", "Cancelled"], [90, 6, 4])[0]
            order = f"A{year % 100}-{number:04}"
            rows.writerow([order, day, customer, region, product, cases, cases * prices[product], status])


def write_filings(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for company in data.COMPANIES:
        for year in company.years:
            write, kind = (
                (write_word, "docx") if (company, year) == (data.COBALT, 2022) else (write_pdf, "pdf")
            )
            path = folder / f"{company.name.split()[0].lower()}-annual-report-{year}.{kind}"
            # ReportLab dates a file by this.
            os.environ["SOURCE_DATE_EPOCH"] = str(calendar.timegm((year + 1, 3, 1, 9, 0, 0)))
            write(path, f"{company.name} Annual Report {year}", annual_report(company, year))
    write_orders(folder / "alder-wholesale-orders-2021.csv", 2021, 240)
    write_orders(folder / "alder-wholesale-orders-2022.csv", 2022, 310)
    write_workbook(folder / "borealis-operations-2022.xlsx")
    (folder / "cobalt-coverage-notes-2022.html").write_text(data.WIKI, encoding="utf-8")


if __name__ == "__main__":
    write_filings(Path(sys.argv[1]))
