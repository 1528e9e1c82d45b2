"""A CSV file with a web page in each row."""

from planhop.knowledge.document import Table
from planhop.knowledge.readers import ReadLimits, read

TEXT = "Parcels leave on weekdays. " * 20


def documents(text):
    return [*read(text.encode(), "pages.csv", ReadLimits())]


def test_each_published_row_is_a_page_with_its_headings():
    (page,) = documents(
        "title,identifier,content,is_active\n"
        f'Delivery,delivery,"<h2>Times</h2><p>{TEXT}{{{{widget type=""x""}}}}</p>",1\n'
        f"Old terms,old,<p>{TEXT}</p>,0\nHome,home,,1\n"
    )
    (paragraph,) = page.blocks
    assert (page.title, paragraph.place.headings, paragraph.text) == ("Delivery", ("Times",), TEXT.strip())
    assert page.warnings == ("unpublished pages were left out: 1",)


def test_its_headings_may_be_in_any_language():
    (page,) = documents(f"Nr;Überschrift;Inhalt\n7;Über uns;<h2>Wer</h2><p>{TEXT}</p>\n")
    assert page.title == "Über uns"


def test_products_and_tickets_with_html_stay_tables():
    for text in (f"title,body,price\nHat,<p>{TEXT}</p>,9.50\n", f"id,body,status\n1,<p>{TEXT}</p>,pending\n"):
        assert isinstance(documents(text)[0].blocks[0], Table)
