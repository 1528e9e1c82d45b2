"""A company's OpenID Connect provider: signing in there, and reading its tokens."""

import asyncio
import base64
import hashlib
import math
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from authlib.oauth2.claims import ClaimsOption, JWTClaims
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import BadSignatureError, InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import BaseModel

from planhop.app.settings import OidcSettings, ProviderUrl
from planhop.core.errors import ToolError
from planhop.http.client import HttpClient
from planhop.http.messages import Service, StatusError
from planhop.http.secrets import Secrets, read_secret
from planhop.server.problems import CHALLENGE, Problem, logger

_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
"""Only those with a public key: with any other, whoever can check a token can make one."""
_LEEWAY = 30
_KEYS_KEPT = 300
"""Seconds. A key that the provider has withdrawn is good for no longer."""
_KEYS_PAUSE = 5
"""Seconds between fetches, however many tokens name a key that we lack."""


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: ProviderUrl
    token_endpoint: ProviderUrl
    jwks_uri: ProviderUrl
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


@dataclass(frozen=True)
class Person:
    name: str
    groups: frozenset[str]
    roles: frozenset[str]
    """The values of the claim that roles are read from."""


class Provider:
    """It keeps nothing of a sign-in, so any replica can finish one that another began."""

    def __init__(self, settings: OidcSettings, http: HttpClient) -> None:
        self._settings, self._http = settings, http
        self._secret = read_secret(settings.client_secret_env) if settings.client_secret_env else ""
        self._known: tuple[_Metadata, KeySet] | None = None
        self._fetched = self._tried = -math.inf
        self._fetching = asyncio.Lock()

    async def begin(self, back_to: str) -> tuple[str, str, str]:
        """The address to send the browser to, and the state and the verifier that it must keep meanwhile."""
        metadata, _ = await self._published()
        state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(48)
        url = prepare_grant_uri(
            metadata.authorization_endpoint,
            self._settings.client_id,
            "code",
            back_to,
            " ".join(dict.fromkeys(["openid", *self._settings.scopes])),
            state,
            nonce=_nonce_for(verifier),
            code_challenge=create_s256_code_challenge(verifier),
            code_challenge_method="S256",
        )
        return url, state, verifier

    async def finish(self, code: str, verifier: str, back_to: str) -> Person:
        (metadata, _), client = await self._published(), self._settings.client_id
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": back_to,
            "code_verifier": verifier,
        }
        headers = {"Accept": "application/json"}
        if self._secret and "client_secret_basic" in metadata.token_endpoint_auth_methods_supported:
            pair = f"{quote(client, safe='')}:{quote(self._secret, safe='')}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        else:
            form |= {"client_id": client} | ({"client_secret": self._secret} if self._secret else {})
        service = Service(metadata.token_endpoint, headers, secrets=Secrets([self._secret, code, verifier]))
        try:
            reply = (await self._http.call(service, "POST", form=form)).json()
        except StatusError as error:
            logger.warning("the sign-in provider refused a code: %s", error)
            raise Problem(401, "the provider refused the sign-in; try again", CHALLENGE) from None
        except ToolError as error:
            raise _unreachable(error) from None
        token = reply.get("id_token") if isinstance(reply, dict) else None
        return await self._person(
            str(token), CodeIDToken, client, client_id=client, nonce=_nonce_for(verifier)
        )

    async def bearer(self, token: str) -> Person:
        return await self._person(token, JWTClaims, self._settings.audience or self._settings.client_id)

    async def _person(self, token: str, kind: type[JWTClaims], audience: str, **expected: str) -> Person:
        settings = self._settings
        required: dict[str, ClaimsOption] = {
            "iss": {"essential": True, "value": settings.issuer},
            "aud": {"essential": True, "value": audience},
            "exp": {"essential": True},
        }
        try:
            try:
                signed = _decoded(token, (await self._published())[1])
            except (InvalidKeyIdError, BadSignatureError):  # the provider may have changed its keys
                signed = _decoded(token, (await self._published(afresh=True))[1])
            claims = kind(signed.claims, signed.header, required, expected)
            claims.validate(leeway=_LEEWAY)
        except (JoseError, ValueError, TypeError, RecursionError) as error:
            cause = error.description or error.error if isinstance(error, JoseError) else "it is malformed"
            raise Problem(401, f"the token is not valid ({cause}); get a new one", CHALLENGE) from None
        name = _claim(claims, settings.user_claim)
        if not (isinstance(name, str) and 0 < len(name) <= 255 and name.isprintable()):
            raise Problem(
                403, f"the token names no user in {settings.user_claim}; check server.oidc.user_claim"
            )
        if settings.user_claim == "email" and claims.get("email_verified") not in (True, "true"):
            raise Problem(403, "the provider has not verified your email address; verify it there first")
        groups = _names(_claim(claims, settings.groups_claim))
        return Person(name, groups, _names(_claim(claims, settings.roles_claim or settings.groups_claim)))

    async def _published(self, *, afresh: bool = False) -> tuple[_Metadata, KeySet]:
        if afresh or time.monotonic() - self._fetched >= _KEYS_KEPT:
            async with self._fetching:
                if time.monotonic() - self._tried >= _KEYS_PAUSE:
                    try:
                        self._known, self._fetched = await self._fetch(), time.monotonic()
                    except (ToolError, JoseError, ValueError, TypeError, KeyError) as error:
                        raise _unreachable(error) from None
                    finally:
                        self._tried = time.monotonic()
        if self._known is None or time.monotonic() - self._fetched >= _KEYS_KEPT + _KEYS_PAUSE:
            raise _unreachable()
        return self._known

    async def _fetch(self) -> tuple[_Metadata, KeySet]:
        issuer = self._settings.issuer
        found = await self._http.call(Service(issuer), "GET", ".well-known/openid-configuration")
        metadata = _Metadata.model_validate(found.json())
        if metadata.issuer != issuer:
            raise ValueError(f"it calls itself {metadata.issuer!r}; write server.oidc.issuer just so")
        keys: Any = (await self._http.call(Service(metadata.jwks_uri), "GET")).json()
        return metadata, KeySet.import_key_set(keys)


def _decoded(token: str, keys: KeySet) -> jwt.Token:
    return jwt.decode(token, keys, registry=JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False))


def _nonce_for(verifier: str) -> str:
    """Only the tab that began a sign-in has its verifier, and so only it can finish it."""
    return hashlib.sha256(f"nonce {verifier}".encode()).hexdigest()


def _claim(claims: Mapping[str, Any], name: str) -> object:
    """By its whole name, which may be a URL, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    outer, _, inner = name.partition(".")
    return _claim(claims[outer], inner) if isinstance(claims.get(outer), Mapping) else None


def _names(claim: object) -> frozenset[str]:
    return frozenset(
        each for each in (claim if isinstance(claim, list) else [claim]) if isinstance(each, str)
    )


def _unreachable(error: Exception | None = None) -> Problem:
    if error:
        logger.warning("the sign-in provider can't be used: %s", error)
    return Problem(503, "the sign-in provider can't be used just now; the server's log has the cause")
