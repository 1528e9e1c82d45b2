from tests.scripts import over  # noqa: F401
