"""Replies to Instagram comments, through the Graph API."""

from contextlib import suppress

from pydantic import AliasPath, BaseModel, Field, ValidationError

from planhop.core.errors import ToolError
from planhop.http.client import HttpClient
from planhop.http.credentials import Key
from planhop.http.messages import Response
from planhop.http.vendor import ThrottledError, Vendor, paged, read_as
from planhop.shop.public.settings import InstagramSettings

_THROTTLED = (4, 17, 32, 613, 80002)
_BAD_TOKEN = 190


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
