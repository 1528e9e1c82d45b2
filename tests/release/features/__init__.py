"""Each module has a `fill(app)` that puts rows in one format's tables, and a `check(app)` that reads them."""

from importlib import import_module
from pkgutil import iter_modules

NAMES = sorted(each.name for each in iter_modules(__path__))


def named(name):
    return import_module(f"{__name__}.{name}")
