import pytest

from tests.shop.catalogue.kit import BEAUTY, FASHION, Shopper, noting


@pytest.fixture
def fashion(make_app, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    return Shopper(make_app(noting(), config={"shop": FASHION}))


@pytest.fixture
def beauty(make_app):
    return Shopper(make_app(noting(), config={"shop": BEAUTY}))
