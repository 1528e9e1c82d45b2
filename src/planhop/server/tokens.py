"""A shopper's token: one conversation, signed, so that any process with the secret can check it."""

import base64
import hmac
import time

from planhop.core.record import Record

LIFETIME = 7 * 24 * 3600
_VERSION = "s1"


class Visit(Record):
    brand: str
    user: str
    conversation: str
    expires: int


def token_for(visit: Visit, secret: bytes) -> str:
    claims = base64.urlsafe_b64encode(visit.model_dump_json().encode()).decode().rstrip("=")
    return _signed(f"{_VERSION}.{claims}", secret)


def visit_in(token: str, secret: bytes) -> Visit | None:
    """`None` unless we made it and it is still good. Nothing is parsed before the signature holds."""
    signed = token.rpartition(".")[0]
    version, _, claims = signed.partition(".")
    if not (token.isascii() and version == _VERSION and hmac.compare_digest(token, _signed(signed, secret))):
        return None
    visit = Visit.model_validate_json(base64.urlsafe_b64decode(f"{claims}=="))
    return visit if visit.expires > time.time() else None


def _signed(text: str, secret: bytes) -> str:
    return f"{text}.{hmac.new(secret, text.encode(), 'sha256').hexdigest()}"
