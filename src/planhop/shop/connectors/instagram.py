"""Instagram: the comments that its webhooks tell of, and the replies to them."""

import hashlib
import hmac
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, ValidationError

from planhop.core.errors import InputError, ToolError
from planhop.http.client import HttpClient
from planhop.http.credentials import Key
from planhop.http.messages import Response
from planhop.http.secrets import read_secret
from planhop.http.vendor import ThrottledError, Vendor, paged, read_as
from planhop.shop.reviews.posts import Post
from planhop.shop.settings import Id, InstagramSettings

_THROTTLED = (4, 17, 32, 613, 80002)
_BAD_TOKEN = 190

_TAGS = re.compile(r"@[\w.]+")


class _Refusal(BaseModel):
    code: int = Field(validation_alias=AliasPath("error", "code"))
    message: str = Field("", validation_alias=AliasPath("error", "message"))


class _Node(BaseModel):
    id: str
    text: str = ""
    username: str = ""
    user: str | None = Field(None, validation_alias=AliasPath("user", "id"))


class _Replies(BaseModel):
    data: list[_Node]
    next: str | None = Field(None, validation_alias=AliasPath("paging", "next"))
    after: str | None = Field(None, validation_alias=AliasPath("paging", "cursors", "after"))


class Instagram:
    def __init__(self, settings: InstagramSettings, http: HttpClient) -> None:
        self._settings = settings
        self._vendor = Vendor(http, settings.url, Key(settings.token_env), self._check)

    async def reply(self, post_id: str, text: str) -> None:
        response = await self._vendor.call("POST", f"{post_id}/replies", form={"message": text})
        read_as(_Node, response, of_write=True)

    async def our_reply(self, post_id: str, text: str) -> str | None:
        async def page(after: str) -> tuple[list[_Node], str | None]:
            query = {"fields": "id,text,user"} | ({"after": after} if after else {})
            found = read_as(_Replies, await self._vendor.call("GET", f"{post_id}/replies", query=query))
            return found.data, found.after if found.next else None

        replies = [each async for each in paged(page, "")]
        same = (text for each in replies if each.text.split() == text.split())
        return next(same, next((each.text for each in replies if each.user == self._settings.account), None))

    async def probe(self) -> str:
        response = await self._vendor.call("GET", self._settings.account, query={"fields": "id,username"})
        return f"Instagram answers as @{read_as(_Node, response).username}"

    def _check(self, response: Response) -> None:
        refusal = None
        with suppress(ValidationError, ToolError):
            refusal = _Refusal.model_validate(response.json())
        if refusal is None:
            return
        message = f"Instagram refused ({refusal.code}: {refusal.message[:200]})"
        if refusal.code in _THROTTLED:
            raise ThrottledError(f"{message}; try again later", response.retry_after)
        if refusal.code == _BAD_TOKEN:
            raise ToolError(f"{message}; put a new token in {self._settings.token_env}")
        raise ToolError(message)


class _Comment(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Id = Field(validation_alias=AliasChoices("id", "comment_id"))
    author: Id = Field(validation_alias=AliasPath("from", "id"))
    text: Any = None  # pydantic refuses half an emoji
    parent_id: str | None = None


def is_our_token(token: str, settings: InstagramSettings) -> bool:
    return _same(token, read_secret(settings.verify_token_env))


def is_signed(body: bytes, signature: str, settings: InstagramSettings) -> bool:
    digest = hmac.new(read_secret(settings.app_secret_env).encode(), body, hashlib.sha256).hexdigest()
    return _same(signature, f"sha256={digest}")


def comments_in(body: bytes, account: str) -> list[Post]:
    """Those that open a thread on the account's posts, in words, and are not its own.

    Our replies come back as events too. Each is in a thread, so it is left out whatever id it bears.
    """
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("the body is not JSON; send the event as Instagram does") from None
    posts = []
    for value in _comment_values(payload, account):
        with suppress(ValidationError):  # Meta would send the whole batch again for one that we refuse
            comment = _Comment.model_validate(value)
            text = _TAGS.sub("", comment.text) if isinstance(comment.text, str) else ""
            if comment.author != account and not comment.parent_id and any(map(str.isalpha, text)):
                posts.append(Post(site="instagram", id=comment.id, author=comment.author, text=text))
    return posts


def _comment_values(payload: object, account: str) -> Iterator[object]:
    """Meta shows a change both in `changes` and on the entry itself, and the body both bare and in a list."""
    for event in (each for each in _objects(payload) if each.get("object") == "instagram"):
        for entry in (each for each in _objects(event.get("entry")) if str(each.get("id")) == account):
            for change in (entry, *_objects(entry.get("changes"))):
                if change.get("field") == "comments":
                    yield change.get("value")


def _objects(value: object) -> list[dict[str, object]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _same(given: str, ours: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), ours.encode(errors="replace"))
