import re

from tests.release import reference


def test_the_committed_reference_is_what_the_code_says():
    committed = {page.name: page.read_text("utf-8") for page in reference.FOLDER.glob("*.md")}
    assert committed == reference.pages(), "run `python -m tests.release.reference`, and commit its pages"


def test_the_reference_names_no_internal_module():
    for text in reference.pages().values():
        assert not re.findall(r"\bplanhop\.(?!toml|events|shop\b)\w+", text)
