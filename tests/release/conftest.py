import asyncio
import shutil

import pytest

from tests.loopback import own_ports  # noqa: F401
from tests.release.full_store import ENVIRONMENT, fill

pytest.register_assert_rewrite("tests.release.whole")


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """A folder with a full `store` and its source files, and what a client holds. Not to be changed."""
    folder = tmp_path_factory.mktemp("filled")
    return folder, asyncio.run(fill(folder / "store", folder))


@pytest.fixture
def full_folder(filled, tmp_path):
    return shutil.copytree(filled[0] / "store", tmp_path / "full")


@pytest.fixture
def secrets(monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
