import pytest

from planhop.app.settings import Settings, load_settings
from planhop.core.errors import SettingsError


@pytest.fixture
def file(tmp_path):
    return tmp_path / "planhop.toml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stor = 'x'", "no setting stor; did you mean 'store'"),
        ("[runs]", "no setting runs; did you mean 'run'"),
        ("[run.budget]\nstep = 3", r"no setting run\.budget\.step; did you mean 'steps'"),
        ("[run]\nxyz = 3", r"no setting run\.xyz; choose from approve_plan, budget"),
        ("[tools.sql.shop]\nfile = 'a'\nmax_row = 3", r"tools\.sql\.shop\.max_row; did you mean 'max_rows'"),
        ("[tools.sql.url]\nfile = 'a'\nmax_row = 3", r"tools\.sql\.url\.max_row; did you mean 'max_rows'"),
        ("[models.planner]\nname = 'a'\nwindw = 3", r"models\.planner\.windw; did you mean 'window'"),
        ("[models.planner]\nname = 'a'\nwindow = -3", r"models\.planner\.window is wrong: .*greater than"),
        ("[run]\nstrategy = 'fast'", r"run\.strategy is wrong: it should be 'plan', "),
        ("[run]\npreapproved = 'refund'", r"run\.preapproved is wrong: it should be a list"),
        ("run = 3", "run is wrong: it should be a table$"),
        ("[run.budget]\nsteps = 0", r"run\.budget\.steps is wrong: it should be greater than 0"),
        ("[run.budget]\nseconds = inf", r"run\.budget\.seconds is wrong: .*finite"),
        ("[guards]\nmask = ['card', 'cards']", r"guards\.mask\.1 is wrong: it should be 'card'"),
        ("[tools.search]\nresults = 3", r"tools\.search\.provider is missing; add it"),
        ("[tools.sql.shop]", r"tools\.sql\.shop is wrong: give either url or file"),
        ("telemetry = 'perhaps'", "telemetry is wrong: .*boolean"),
        ("[run]\nstrategy = plan", "not valid TOML: .*line 2"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_one_line_with_the_key_and_the_mend(file, text, message):
    file.write_text(text)
    with pytest.raises(SettingsError, match=message) as caught:
        load_settings(file)
    assert str(caught.value).startswith(str(file))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it_with_paths_taken_from_its_folder(file, encoding):
    file.write_bytes("store = 'läger'\r\n[run.budget]\r\nsteps = 3\r\n".encode(encoding))
    settings = load_settings(file)
    assert (settings.store, settings.run.budget.steps) == (file.parent / "läger", 3)


def test_a_file_that_cant_be_read(file):
    for path in (file, file.parent):
        with pytest.raises(SettingsError, match="can't read"):
            load_settings(path)
    file.write_bytes("store = 'läger'".encode("latin-1"))
    with pytest.raises(SettingsError, match="not UTF-8"):
        load_settings(file)


def test_the_default_file_is_optional_and_a_dictionary_takes_its_place(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    assert load_settings(None) == Settings()
    file.write_text("telemetry = true")
    assert (load_settings(None).telemetry, load_settings({}).telemetry) == (True, False)
