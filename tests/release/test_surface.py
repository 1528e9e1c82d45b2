"""What has been released stays as it is: names, flags, settings, JSON fields, routes and migrations."""

from dataclasses import replace

import pytest

from planhop import Planhop
from planhop.app.awaitables import call
from tests.release import dumps, pin
from tests.release.python_surface import python_pins


@pytest.fixture(scope="module")
def today(filled, tmp_path_factory):
    return pin.surface(filled[0], tmp_path_factory.mktemp("surface"))


def test_nothing_that_was_promised_is_gone_or_changed(today):
    if message := pin.broken(pin.pinned(), today):
        pytest.fail(message, pytrace=False)


def test_all_that_is_public_is_pinned(today):
    if message := pin.unpinned(pin.pinned(), today):
        pytest.fail(message, pytrace=False)


def test_pinning_drops_no_line_unless_it_starts_afresh(tmp_path):
    (file := tmp_path / "surface.txt").write_text("kept\nlost\n")
    assert pin.pin({"kept", "added"}, file).endswith(":\nlost")
    assert file.read_text() == "added\nkept\nlost\n"
    assert pin.pin({"kept"}, file, afresh=True) == ""
    assert file.read_text() == "kept\n"


def optional(self, fact_id: "str", *, quietly: "bool" = False) -> "None": ...
def wider(self, fact_id: "str | int") -> "None": ...
def needed(self, fact_id: "str", reason: "str") -> "None": ...
def renamed(self, fact: "str") -> "None": ...
def by_name_only(self, *, fact_id: "str") -> "None": ...


@pytest.mark.parametrize(
    ("method", "breaks"),
    [(optional, False), (wider, False), (needed, True), (renamed, True), (by_name_only, True)],
)
def test_a_changed_signature_is_told_from_an_addition(method, breaks, monkeypatch):
    promised = set(python_pins())
    monkeypatch.setattr(Planhop, "forget", call(method))
    changed = set(python_pins())
    assert (changed != promised, bool(pin.broken(promised, changed))) == (True, breaks)


def test_an_edited_migration_is_told_from_a_new_one(monkeypatch):
    def pins_with(*migrations):
        monkeypatch.setattr(dumps, "SCHEMAS", {"folder": [replace(schema, migrations=migrations)]})
        return set(pin.format_pins())

    schema = dumps.SCHEMAS["folder"][0]
    first, more = schema.migrations[0], ("CREATE TABLE more (name TEXT)",)
    assert pin.broken(pins_with(first), pins_with(first + more))
    assert not pin.broken(pins_with(first), pins_with(first, more))
