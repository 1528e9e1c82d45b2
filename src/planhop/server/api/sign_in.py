"""Signing in with OpenID Connect. No cookie is set, so no other site can send a request as a user."""

from typing import Annotated

from fastapi import Request
from pydantic import StringConstraints

from planhop.core.record import Record
from planhop.server.access import gate_of
from planhop.server.api.bodies import Body, routes

router = routes("/api/sign-in", "sign-in")


class Ways(Record):
    keys: bool
    provider: str | None
    """Its name for people, where the server has one."""


class Beginning(Body):
    redirect_uri: Annotated[str, StringConstraints(max_length=2000, pattern=r"^https?://[!-~]+$")]
    """The page's address, as it is registered with the provider."""


class Begun(Record):
    url: str
    state: str
    """Go on only if the provider sends back this very one."""
    verifier: str


class Finishing(Beginning):
    code: Annotated[str, StringConstraints(min_length=1, max_length=8000)]
    verifier: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{43,128}$")]


class SignedIn(Record):
    token: str
    """To send as a key is sent."""


@router.get("")
async def list_ways_in(request: Request) -> Ways:
    """Needs no key."""
    settings = gate_of(request).settings
    return Ways(keys=bool(settings.keys), provider=settings.oidc.name if settings.oidc else None)


@router.post("/begin")
async def begin_sign_in(body: Beginning, request: Request) -> Begun:
    """Keep `state` and `verifier`, and send the browser to `url`."""
    url, state, verifier = await gate_of(request).provider_for(request).begin(body.redirect_uri)
    return Begun(url=url, state=state, verifier=verifier)


@router.post("/finish")
async def finish_sign_in(body: Finishing, request: Request) -> SignedIn:
    gate = gate_of(request)
    person = await gate.provider_for(request).finish(body.code, body.verifier, body.redirect_uri)
    return SignedIn(token=await gate.session_for(person))
