"""How a request proves who sent it. Secrets are read from the environment when they are first needed."""

import asyncio
import base64
import time
from collections.abc import Mapping
from typing import Any, Protocol

from pydantic import BaseModel, ValidationError

from planhop.core.errors import ToolError
from planhop.http.client import HttpClient
from planhop.http.messages import Service, StatusError
from planhop.http.secrets import Secrets, read_token


class Credentials(Protocol):
    async def service(self) -> Service:
        """With no URL: that is the vendor's to give."""

    def forget(self, refused: Service) -> bool:
        """Whether another try could bring other credentials."""
        return False


class Key(Credentials):
    """A token that does not expire, in one header."""

    def __init__(self, variable: str, header: str = "Authorization", prefix: str = "Bearer ") -> None:
        self._variable, self._header, self._prefix = variable, header, prefix

    async def service(self) -> Service:
        key = read_token(self._variable)
        return Service("", {self._header: self._prefix + key}, secrets=Secrets([key]))


class Anonymous(Credentials):
    async def service(self) -> Service:
        return Service("")


class Basic(Credentials):
    def __init__(self, user_variable: str, password_variable: str) -> None:
        self._variables = user_variable, password_variable

    async def service(self) -> Service:
        user, password = map(read_token, self._variables)
        both = base64.b64encode(f"{user}:{password}".encode()).decode()
        return Service("", {"Authorization": f"Basic {both}"}, secrets=Secrets([password, both]))


class Signed(Credentials):
    """OAuth 1.0a with HMAC-SHA256: the consumer's key and secret, then the token and its secret, if any."""

    def __init__(self, *variables: str) -> None:
        self._variables = variables

    async def service(self) -> Service:
        from oauthlib.oauth1 import SIGNATURE_HMAC_SHA256, Client

        values = [*map(read_token, self._variables)]
        key, secret, token, token_secret = [*values, None, None][:4]
        client: Any = Client(str(key), secret, token, token_secret, signature_method=SIGNATURE_HMAC_SHA256)
        return Service("", secrets=Secrets(values), sign=lambda method, url: client.sign(url, method)[1])


class _Grant(BaseModel):
    access_token: str
    expires_in: float | None = None


class ClientCredentials(Credentials):
    """OAuth 2's client-credentials grant. The token is renewed before it expires, and when it is refused."""

    def __init__(
        self,
        http: HttpClient,
        token_url: str,
        id_variable: str,
        secret_variable: str,
        *,
        in_form: bool = False,
        fields: Mapping[str, str] | None = None,
        header: str = "Authorization",
        prefix: str = "Bearer ",
    ) -> None:
        """The id and secret go by Basic authentication, or `in_form` beside the other `fields`."""
        self._http, self._url, self._variables = http, token_url, (id_variable, secret_variable)
        self._in_form, self._fields = in_form, {"grant_type": "client_credentials", **(fields or {})}
        self._header, self._prefix = header, prefix
        self._held: Service | None = None
        self._good_until = 0.0
        self._renewing = asyncio.Lock()

    async def service(self) -> Service:
        async with self._renewing:
            if self._held is None or time.monotonic() >= self._good_until:
                grant = await self._ask()
                token = grant.access_token
                self._held = Service("", {self._header: self._prefix + token}, secrets=Secrets([token]))
                self._good_until = time.monotonic() + 0.9 * (grant.expires_in or float("inf"))
            return self._held

    def forget(self, refused: Service) -> bool:
        if self._held is refused:  # another request may have renewed it meanwhile
            self._held = None
        return True

    async def _ask(self) -> _Grant:
        client_id, secret = map(read_token, self._variables)
        basic = await Basic(*self._variables).service()
        service = Service(self._url, {} if self._in_form else basic.headers, secrets=basic.secrets)
        form = self._fields | ({"client_id": client_id, "client_secret": secret} if self._in_form else {})
        mend = f"check {' and '.join(self._variables)}"
        try:
            response = await self._http.call(service, "POST", form=form, writes=False)
            grant = _Grant.model_validate(response.json())
        except StatusError as error:
            raise ToolError(f"{error}; {mend}") from None
        except ValidationError:
            raise ToolError(f"{self._url} gave no token; {mend}") from None
        if not (grant.access_token.isascii() and grant.access_token.isprintable()):
            raise ToolError(f"{self._url} gave a token that no header can hold; check its URL")
        return grant
