import pytest

from tests.knowledge.opensearch.cluster import gate_before, scratch_cluster


@pytest.fixture
def cluster():
    with scratch_cluster() as scratch:
        yield scratch


@pytest.fixture
def gate(cluster):
    with gate_before(cluster) as opened:
        yield opened
