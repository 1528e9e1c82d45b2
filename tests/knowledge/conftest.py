import pytest

from planhop.knowledge.base import Knowledge
from planhop.knowledge.opening import open_index
from planhop.knowledge.settings import KnowledgeSettings
from tests.fakes import HashEmbedder, OverlapReranker


@pytest.fixture
def embedder():
    return HashEmbedder()


@pytest.fixture
async def open_knowledge(open_store, embedder):
    """Opens the test's one store, as often as a test likes and with any settings."""
    opened = []

    def open_it(embedder=embedder, fetch=None, **settings):
        index = open_index(open_store(), KnowledgeSettings())
        opened.append(Knowledge(index, embedder, OverlapReranker(), KnowledgeSettings(**settings), fetch))
        return opened[-1]

    yield open_it
    for knowledge in opened:
        await knowledge.close()


@pytest.fixture
def knowledge(open_knowledge):
    return open_knowledge()


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file below a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file
