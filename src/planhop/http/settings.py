"""Where requests may go, and what one may cost."""

import re
from ipaddress import ip_network
from typing import Annotated

from pydantic import AfterValidator, NonNegativeInt, PositiveFloat, PositiveInt

from planhop.core.record import Record


def _host_pattern(text: str) -> str:
    pattern = text.strip().lower().rstrip(".")
    if re.fullmatch(r"\*|(\*\.)?[\w-]+(\.[\w-]+)*", pattern):
        return pattern.encode("idna").decode()
    try:
        return str(ip_network(pattern, strict=False))
    except ValueError:
        raise ValueError(
            f"{text!r} is not a host; write it like example.com, *.example.com or 10.1.0.0/16, with no port"
        ) from None


_Hosts = tuple[Annotated[str, AfterValidator(_host_pattern)], ...]


class HttpSettings(Record):
    """Where planhop's requests may go, and what one may cost."""

    allow: _Hosts = ()
    """The hosts that a URL from a model or a page may name, such as `*.wikipedia.org`. `*` is every public
    host.
    """
    private: _Hosts = ()
    """The host names, addresses and networks that may be reached although they are not public."""
    timeout: PositiveFloat = 30
    """Seconds for one request, from connecting to the reply's last byte."""
    max_bytes: PositiveInt = 50_000_000
    """The largest reply, as sent and after decompression."""
    retries: NonNegativeInt = 2
    """How often a read is tried again after a passing fault. A write never is."""
