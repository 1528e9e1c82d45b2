"""Secrets come from the environment, and are taken out of whatever comes back."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote_plus

from pydantic import JsonValue

from planhop.core.errors import SettingsError

_SHORTEST = 4  # hiding anything shorter would garble ordinary text, and show the secret by its gaps
_SECRET_VARIABLE = re.compile(r"KEY|SECRET|TOKEN|PASS|CREDENTIAL", re.IGNORECASE)
_SHORTEST_GUESSED = 8
_USER = re.compile(r"(?<=://)[^/\s:]*(?::\S*)?@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s)]*")


def read_secret(variable: str) -> str:
    secret = os.environ.get(variable, "").strip()
    if not secret:
        raise SettingsError(
            f"the settings name the environment variable {variable}, which is not set; set it"
        )
    return secret


def read_token(variable: str) -> str:
    """A secret that goes in a header. Checked here, since a library's complaint would quote it."""
    token = read_secret(variable)
    if not (token.isascii() and token.isprintable()):
        raise SettingsError(
            f"{variable} holds a line break or another character that no key has; set it again"
        )
    return token


def masked(text: str, urls: Iterable[str] = ()) -> str:
    """For text from others' libraries and servers: without passwords and queries of URLs, the values in the
    queries of `urls`, or those of variables that are named like secrets.
    """
    values = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    parts = (part.partition("=")[2] or part for url in urls for part in url.partition("?")[2].split("&"))
    values += [form for part in parts for form in (part, unquote_plus(part))]
    secrets = Secrets(value for value in values if len(value) >= _SHORTEST_GUESSED)
    return secrets.hide(_QUERY.sub(r"\1", _USER.sub("", text)))


class Secrets:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        forms = {
            form
            for secret in secrets
            if len(secret) >= _SHORTEST
            for form in (secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1])
        }
        forms |= {form.replace("/", r"\/") for form in forms}
        self._forms = sorted(forms, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, "[secret]")
        return text

    def hide_in(self, value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {self.hide(key): self.hide_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide_in(item) for item in value]
        return self.hide(value) if isinstance(value, str) else value
