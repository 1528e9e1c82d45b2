"""Who is calling. A route names the least that it asks for: `User`, `Staff`, `Admin` or `Shopper`."""

import asyncio
import base64
import hashlib
import hmac
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from planhop.app.api import Internals, Planhop, with_scope
from planhop.app.components import Components
from planhop.app.settings import BrandSettings, KeyRole, OidcSettings, ServerSettings
from planhop.core.errors import SettingsError, did_you_mean, missing_extra
from planhop.core.scope import ALL, EVERYONE, Scope
from planhop.http.secrets import read_token
from planhop.server.problems import CHALLENGE, Problem
from planhop.server.rates import Rate
from planhop.server.sites import is_loopback, is_own_origin
from planhop.server.tokens import Session, claims_in, is_session, token_for, visit_in
from planhop.store.tokens import kept_token

if TYPE_CHECKING:
    from planhop.server.oidc import Person, Provider

TOKEN_LIFETIME = 7 * 24 * 3600
_OIDC_USER = "oidc:"
_LONGEST_TOKEN = 16_000
_SIGN_INS_A_MINUTE = 240

_SHORTEST_KEY = 16
_WRONG_KEYS_A_MINUTE = 20
_KEYS_REMEMBERED = 10_000
_SEARCHES_AT_ONCE = 4
_OF_PROXIES = (
    "forwarded",
    "x-forwarded-",
    "x-real-ip",
    "via",
    "cf-connecting-ip",
    "true-client-ip",
    "x-client-ip",
)
_ROLES: tuple[KeyRole, ...] = get_args(KeyRole)


@dataclass(frozen=True)
class Caller:
    scope: Scope
    role: KeyRole | Literal["shopper"]
    internals: Internals
    conversation: str | None = None
    """The only one that a shopper may reach."""

    @property
    def planhop(self) -> Planhop:
        """Sees this caller's brand, collections and runs, and no others."""
        return with_scope(self.internals.planhop, self.scope)

    @property
    def components(self) -> Components:
        return self.internals.components

    @property
    def brand_settings(self) -> BrandSettings:
        return self.components.settings.of_brand(self.scope.brand)


class Gate:
    """Without keys, whoever calls from this machine is the admin of the `Planhop`'s own brand and user.

    That is not the operator, who reads every collection: a proxy may be passing on strangers unmarked.
    """

    def __init__(self, internals: Internals, settings: ServerSettings) -> None:
        self.internals, self.settings = internals, settings
        if settings.hosts and not settings.has_keys:
            raise SettingsError("server.hosts opens the server to others, so it needs keys; add server.keys")
        self._access = internals.components.access
        self._provider = _provider(settings.oidc, internals.components) if settings.oidc else None
        whole, named = internals.components.settings, {key.brand for key in settings.keys.values()}
        named |= {settings.oidc.brand} if settings.oidc else set()
        self.brands = {internals.scope.brand, *whole.brands, *settings.origins}
        for brand in (*settings.origins, *named):
            # A shop under another name would serve no shoppers, so its staff would wait at an empty inbox.
            if whole.of_brand(brand).shop and brand not in (*self.brands, Scope().brand):
                raise SettingsError(
                    f"[server] names the brand {brand!r}, which has no shop; "
                    f"{did_you_mean(brand, self.brands)}"
                )
        self.brands |= named
        self._holders: dict[bytes, Caller] = {}
        for user, key in settings.keys.items():
            if settings.oidc and user.startswith(_OIDC_USER):
                raise SettingsError(f"the name {user} is for someone who signs in; give that key another")
            holder = Caller(self._access.scope(user, key.brand, key.groups), key.role, internals)
            if self._holders.setdefault(_digest(_long_secret(key.env)), holder) is not holder:
                raise SettingsError(f"{key.env} holds the same key as another; give each user their own")
        self._secret = _long_secret(settings.secret_env).encode() if settings.secret_env else b""
        self._key_rate = Rate(settings.limits.requests_a_minute)
        self._shopper_rate = Rate(settings.limits.shopper_requests_a_minute)
        self._sign_ins = Rate(_SIGN_INS_A_MINUTE, what="steps of a sign-in")
        self._wrong_keys = Rate(_WRONG_KEYS_A_MINUTE, what="wrong keys")
        self._seen: dict[bool, dict[tuple[str, bytes], None]] = {True: {}, False: {}}
        """The latest right and wrong keys, each with the address that sent it."""
        self.searches: defaultdict[Scope, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_SEARCHES_AT_ONCE)
        )
        """A key's further searches wait behind its own, and not ahead of everyone else's."""

    async def key_holder(self, request: Request, least: KeyRole) -> Caller:
        if self.settings.has_keys:
            caller = await self._signed_in(_credential(request)) or self._holder(request)
        else:
            caller = self._local(request)
        self._key_rate.count(caller.scope.user)
        if caller.role not in _ROLES[_ROLES.index(least) :]:
            raise Problem(403, f"this key's role is {caller.role}; use one whose role is {least}")
        return caller

    def provider_for(self, request: Request) -> "Provider":
        if self._provider is None:
            raise Problem(404, "this server has no sign-in provider; use a key, or add server.oidc")
        self._sign_ins.count(request.client.host if request.client else "")
        return self._provider

    async def session_for(self, person: "Person") -> str:
        """It holds only the groups that the settings name, as a person's may not fit in a header."""
        oidc = self.settings.oidc
        assert oidc
        self._caller_for(person, oidc)
        readers = {group for groups in self._access.limited(oidc.brand).values() for group in groups}
        session = Session(
            issuer=oidc.issuer,
            name=person.name,
            groups=person.groups & readers,
            roles=person.roles & {group for groups in oidc.roles.values() for group in groups},
            expires=int(time.time() + oidc.session_hours * 3600),
        )
        return token_for(session, await self.secret())

    async def shopper(self, request: Request) -> Caller:
        visit = visit_in(_credential(request), await self.secret())
        if visit is None:
            raise Problem(401, "the session has ended or is not valid; start a new one", CHALLENGE)
        self.admit_to(visit.brand, request)
        return Caller(
            Scope(brand=visit.brand, user=visit.user), "shopper", self.internals, visit.conversation
        )

    def admit_to(self, brand: str | None, request: Request) -> str:
        """Lets the public in to a brand, by default the server's own, and gives its name."""
        self._shopper_rate.count(request.client.host if request.client else "")
        if not self.settings.has_keys:
            self._local(request)
        brand = brand or self.internals.scope.brand
        if not self.serves_shoppers(brand):
            raise Problem(404, "that brand serves no shoppers here; check its name")
        origin = request.headers.get("origin")
        if (
            origin
            and not is_own_origin(request.headers)
            and origin not in self.settings.origins.get(brand, ())
        ):
            raise Problem(403, "this site is not one of the brand's; add it to server.origins")
        return brand

    def serves_shoppers(self, brand: str) -> bool:
        """A team that is no shop's may be for insiders, so behind keys it takes `origins` to open it."""
        settings = self.internals.components.settings
        if brand not in (*settings.brands, *self.settings.origins, self.internals.scope.brand):
            return False
        is_open = (
            settings.of_brand(brand).shop or brand in self.settings.origins or not self.settings.has_keys
        )
        return bool(is_open) and self.internals.teams.has_team(brand)

    async def secret(self) -> bytes:
        if not self._secret:
            self._secret = (await kept_token(self.internals.components.store, "shoppers")).encode()
        return self._secret

    async def _signed_in(self, token: str) -> Caller | None:
        """`None` for what may be a key. A signature can't be guessed, so a bad one counts as no wrong key."""
        oidc, provider = self.settings.oidc, self._provider
        if not (oidc and provider) or token.count(".") != 2 or _digest(token) in self._holders:
            return None
        if is_session(token):
            session = claims_in(token, await self.secret(), Session)
            if session is None or session.issuer != oidc.issuer:
                raise Problem(401, "the sign-in has ended or is not valid; sign in again", CHALLENGE)
            return self._caller_for(session, oidc)
        if not token.startswith("ey"):  # as a JSON object's start is encoded
            return None
        if len(token) > _LONGEST_TOKEN:
            raise Problem(
                401, f"the token is over {_LONGEST_TOKEN:,} characters; get a shorter one", CHALLENGE
            )
        return self._caller_for(await provider.bearer(token), oidc)

    def _caller_for(self, person: "Person | Session", oidc: OidcSettings) -> Caller:
        for role in reversed(_ROLES):
            holders = oidc.roles.get(role, ())
            if holders == EVERYONE or not person.roles.isdisjoint(holders):
                scope = self._access.scope(_OIDC_USER + person.name, oidc.brand, person.groups)
                return Caller(scope, role, self.internals)
        raise Problem(403, "you are in no group that may use this server; ask whoever runs it")

    def _holder(self, request: Request) -> Caller:
        """An address that guesses is not told when it is right. A key that it has sent before is no guess."""
        key, address = _credential(request), request.client.host if request.client else ""
        given = _digest(key)
        matches = [holder for digest, holder in self._holders.items() if hmac.compare_digest(digest, given)]
        seen = self._seen[bool(matches)]
        if key and (address, given) not in seen:
            (self._wrong_keys.require_room if matches else self._wrong_keys.count)(address)
            seen[address, given] = None
            if len(seen) > _KEYS_REMEMBERED:
                del seen[next(iter(seen))]
        if not matches:
            raise Problem(401, "the key is missing or wrong; send `Authorization: Bearer KEY`", CHALLENGE)
        return matches[0]

    def _local(self, request: Request) -> Caller:
        is_passed_on = any(name.startswith(_OF_PROXIES) for name in request.headers)
        if is_passed_on or not (request.client and is_loopback(request.client.host)):
            raise Problem(403, "without keys the server answers only its own machine; add server.keys")
        scope = self.internals.scope
        return Caller(scope.owner if ALL in scope.granted else scope, "admin", self.internals)


def _provider(settings: OidcSettings, components: Components) -> "Provider":
    try:
        from planhop.server.oidc import Provider
    except ImportError:
        raise missing_extra("[server.oidc]", "oidc") from None
    return Provider(settings, components.http)


def _long_secret(variable: str) -> str:
    secret = read_token(variable)
    if len(secret) < _SHORTEST_KEY:
        raise SettingsError(f"{variable} is under {_SHORTEST_KEY} characters; try `openssl rand -hex 24`")
    return secret


def _digest(key: str) -> bytes:
    """Of one length, so that a comparison does not even give away the key's."""
    return hashlib.sha256(key.encode()).digest()


def _credential(request: Request) -> str:
    """A bearer token, or the password of HTTP Basic."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(value).decode().partition(":")[2]
    except ValueError:
        return ""


def gate_of(request: Request) -> Gate:
    gate: Gate = request.app.state.gate
    return gate


class _Needs(HTTPBearer):
    """As a security scheme, it shows in the OpenAPI description."""

    def __init__(self, role: KeyRole | Literal["shopper"]) -> None:
        super().__init__(scheme_name="shopper_token" if role == "shopper" else "key")
        self._role = role

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        gate = gate_of(request)
        return await (
            gate.shopper(request) if self._role == "shopper" else gate.key_holder(request, self._role)
        )


User = Annotated[Caller, Depends(_Needs("user"))]
Staff = Annotated[Caller, Depends(_Needs("staff"))]
Admin = Annotated[Caller, Depends(_Needs("admin"))]
Shopper = Annotated[Caller, Depends(_Needs("shopper"))]
