"""The tokens that the server signs: a shopper's visit, and a sign-in on the page."""

import base64
import hmac
import time
from typing import TypeVar

from planhop.core.record import Record


class Visit(Record):
    """What a shopper's token claims. It is signed, so any process with the secret can check it."""

    brand: str
    user: str
    conversation: str
    expires: int


class Session(Record):
    """A sign-in on the page. What its groups are worth is read from the settings at each request."""

    issuer: str
    name: str
    groups: frozenset[str]
    roles: frozenset[str]
    expires: int


_Claims = TypeVar("_Claims", Visit, Session)
_VERSIONS = {Visit: "s1", Session: "o1"}
"""They are signed too, so neither kind of token passes for the other."""


def token_for(claimed: Visit | Session, secret: bytes) -> str:
    claims = base64.urlsafe_b64encode(claimed.model_dump_json().encode()).decode().rstrip("=")
    return _signed(f"{_VERSIONS[type(claimed)]}.{claims}", secret)


def visit_in(token: str, secret: bytes) -> Visit | None:
    return claims_in(token, secret, Visit)


def is_session(token: str) -> bool:
    return token.startswith(f"{_VERSIONS[Session]}.")


def claims_in(token: str, secret: bytes, kind: type[_Claims]) -> _Claims | None:
    """`None` unless we made it and it is still good. Nothing is parsed before the signature holds."""
    signed = token.rpartition(".")[0]
    version, _, claims = signed.partition(".")
    if not (
        token.isascii() and version == _VERSIONS[kind] and hmac.compare_digest(token, _signed(signed, secret))
    ):
        return None
    claimed = kind.model_validate_json(base64.urlsafe_b64decode(f"{claims}=="))
    return claimed if claimed.expires > time.time() else None


def _signed(text: str, secret: bytes) -> str:
    return f"{text}.{hmac.new(secret, text.encode(), 'sha256').hexdigest()}"
