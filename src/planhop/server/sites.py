"""Keeps other sites' pages from driving the server, by DNS rebinding or by a forged request."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from planhop.app.settings import ServerSettings
from planhop.server.problems import Problem

SHOPPER_ROUTES = "/api/shop/"
_FOR_SHOPS = (SHOPPER_ROUTES, "/widget.js")
_NO_PAGES = ("/api/", "/v1/", "/_plugins/", "/metrics")


class Sites:
    def __init__(self, settings: ServerSettings) -> None:
        self._hosts = {"localhost", *(_name_in(host) for host in settings.hosts)}
        self._shops = {origin for origins in settings.origins.values() for origin in origins}

    def check(self, path: str, headers: Headers) -> str | None:
        """Gives the other site that may read the response, if the request is from one."""
        host = _name_in(headers.get("host", ""))
        if host not in self._hosts and _address(host) is None:  # an address can't be rebound
            raise Problem(403, "the server is not known by that name; add it to server.hosts")
        origin = headers.get("origin")
        if origin in self._shops and path.startswith(_FOR_SHOPS):
            return origin
        # An image or a link sends no Origin, but the browser still says where it is from.
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path.startswith(_NO_PAGES)
        if embedded or (origin is not None and not is_own_origin(headers)):
            raise Problem(403, "another site's page may not call this; for a shop, see server.origins")
        return None


def is_own_origin(headers: Headers) -> bool:
    """The scheme may differ from ours, since a proxy may have taken off the TLS."""
    host = headers.get("host", "").lower()
    return headers.get("origin") in (f"http://{host}", f"https://{host}")


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
