"""The real servers that `.ci/servers` starts. A test that needs an absent one is skipped."""

import os
import uuid
from contextlib import contextmanager

import pytest


def server(name):
    """The URL of "postgres", "temporal", "opensearch" or "s3"."""
    if not (url := os.environ.get(f"PLANHOP_TEST_{name.upper()}")):
        pytest.skip(f'no {name} server; start one with: eval "$(.ci/servers start {name})"')
    return url


@contextmanager
def new_database():
    """The URL of an empty PostgreSQL database, which is dropped afterwards."""
    url, name = server("postgres"), f"test_{uuid.uuid4().hex}"
    import psycopg

    def administer(statement):
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(statement)

    administer(f"CREATE DATABASE {name}")
    try:
        yield f"{url.rpartition('/')[0]}/{name}"
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")
