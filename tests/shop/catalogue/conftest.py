import pytest

from tests.shop.catalogue.kit import BEAUTY, FASHION, shopper_in


@pytest.fixture
def fashion(make_app, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    return shopper_in(make_app, FASHION)


@pytest.fixture
def beauty(make_app):
    return shopper_in(make_app, BEAUTY)
