"""A small OpenID Connect provider. Its page offers a browser two groups to sign in with."""

import base64
import hashlib
import itertools
import time
from urllib.parse import parse_qsl, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey, OctKey

from tests.loopback import Reply, Server

SECRET = "the secret: of+the client"


def new_key(name):
    return ECKey.generate_key("P-256", {"kid": name})


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Provider(Server):
    def __init__(self):
        super().__init__([self.answer])
        self.key, self.is_down, self.codes = new_key("first"), False, {}
        self._numbers = itertools.count(1000)

    def token(self, key=None, **changes):
        now, key = int(time.time()), key or self.key
        claims = {
            "iss": self.url,
            "aud": "planhop",
            "sub": "ann",
            "iat": now,
            "exp": now + 60,
            "groups": ["hr"],
        }
        header = {"alg": "HS256" if isinstance(key, OctKey) else "ES256", "kid": key.kid}
        return jwt.encode(
            header, {name: each for name, each in (claims | changes).items() if each is not None}, key
        )

    def authorize(self, url, **claims):
        asked = dict(parse_qsl(urlsplit(url).query))
        self.codes[code := f"code-{next(self._numbers)}"] = asked, {"nonce": asked["nonce"], **claims}
        return code

    def answer(self, request):
        if self.is_down:
            return Reply(status=404)
        if request.path == "/keys":
            return Reply({"keys": [self.key.as_dict(private=False)]})
        if request.path == "/authorize":
            back = f"{request.query['redirect_uri'][0]}?state={request.query['state'][0]}"
            ways = {
                each: f"code={self.authorize(request.target, groups=[each])}" for each in ("hr", "guests")
            }
            links = (
                f'<a href="{back}&{way}">{name}</a>' for name, way in (ways | {"Deny": "error=no"}).items()
            )
            return Reply(" ".join(links), headers={"Content-Type": "text/html"})
        if request.path != "/token":
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            return Reply({"issuer": self.url} | {name: f"{self.url}/{path}" for name, path in paths.items()})
        form = dict(parse_qsl(request.body.decode()))
        asked, claims = self.codes.pop(form["code"], ({}, {}))
        challenge = encoded(hashlib.sha256(form["code_verifier"].encode()).digest())
        login = base64.b64decode(request.headers["authorization"][6:])
        given = (challenge, form["redirect_uri"], login)
        wanted = (
            asked.get("code_challenge"),
            asked.get("redirect_uri"),
            b"planhop:the%20secret%3A%20of%2Bthe%20client",
        )
        return Reply({"id_token": self.token(**claims)}) if given == wanted else Reply("invalid_grant", 400)
