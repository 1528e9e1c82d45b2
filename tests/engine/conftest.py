import pytest

from tests.engine.kit import Shop
from tests.loopback import own_ports, serve  # noqa: F401
from tests.scripts import over  # noqa: F401


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "mill.md").write_text("# Alder Mill\n\nAlder Mill was founded by Greta Holm.\n")
    (folder / "greta.md").write_text("# Greta Holm\n\nGreta Holm was born in Bergen.\n")
    return folder
