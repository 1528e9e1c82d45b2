"""Writes the one PDF among the example documents: python benchmarks/make_handbook.py examples/docs"""

import calendar
import os
import sys
from pathlib import Path

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

TITLE = "Fernway staff handbook"
FIRST_PAGE = {
    "Welcome": "This handbook tells you how we work at Fernway Cycles. It applies at all four sites.",
    "Working hours": "A full working week is 36 hours. Office and studio staff may work from home two days "
    "a week. Nobody is expected to answer messages in the evening.",
    "Holidays": "Everyone has 28 days of paid holiday a year, on top of public holidays. You may carry five "
    "unused days into the next year. The factory closes for the first two weeks of August.",
    "Parental leave": "Every new parent has 20 weeks of leave on full pay.",
}
SECOND_PAGE = {
    "Your bicycle": "After six months with us you are given a Swift to keep. You may buy any other model at "
    "a staff discount of 30%.",
    "Learning": "Each employee has a training budget of €1,200 a year. After seven years of service you may "
    "take a paid sabbatical of six weeks.",
    "Safety": "Report every accident within 24 hours to the head of manufacturing, who chairs the safety "
    "committee. Helmets must be worn on all test rides.",
}


def write_handbook(folder: Path) -> None:
    styles = getSampleStyleSheet()
    story = [Paragraph(TITLE, styles["Title"])]
    for page in (FIRST_PAGE, SECOND_PAGE):
        for heading, text in page.items():
            story += [Paragraph(heading, styles["Heading2"]), Paragraph(text, styles["BodyText"])]
        story.append(PageBreak())
    # ReportLab dates a file by this.
    os.environ["SOURCE_DATE_EPOCH"] = str(calendar.timegm((2024, 1, 15, 9, 0, 0)))
    path = str(folder / "handbook.pdf")
    SimpleDocTemplate(path, pagesize=A4, title=TITLE, author="Fernway Cycles", invariant=True).build(story)


if __name__ == "__main__":
    write_handbook(Path(sys.argv[1]))
