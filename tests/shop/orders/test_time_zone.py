from datetime import UTC, date, datetime

import pytest

from planhop.shop.settings.orders import OrderSettings

NOW = datetime(2025, 3, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("America/Los_Angeles", date(2025, 2, 28)),
        ("Asia/Tokyo", date(2025, 3, 1)),
        (None, NOW.astimezone().date()),
    ],
)
def test_today_is_the_shops(monkeypatch, zone, day):
    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return NOW.astimezone(tz)

    monkeypatch.setattr("planhop.shop.settings.orders.datetime", Stopped)
    assert OrderSettings(time_zone=zone).today() == day


@pytest.mark.parametrize("name", ["Berlin", "Europe", "", "../x"])
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(ValueError, match="is no time zone"):
        OrderSettings(time_zone=name)
