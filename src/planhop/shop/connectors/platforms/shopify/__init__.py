"""Shopify, through the Admin GraphQL API."""

from typing import Any, Generic, TypeVar

from planhop.core.errors import OutcomeUnknownError, ToolError
from planhop.http.client import HttpClient
from planhop.http.credentials import ClientCredentials, Credentials, Key
from planhop.http.messages import Response
from planhop.http.vendor import ThrottledError, Vendor, read_as
from planhop.shop.connectors.platforms.replies import CamelReply, options_in
from planhop.shop.settings.platforms import ShopifySettings

Shape = TypeVar("Shape")

VERSION = "2026-10"
_HEADER = "X-Shopify-Access-Token"
_NOT_RUN = ("ACCESS_DENIED", "MAX_COST_EXCEEDED")


class _PageInfo(CamelReply):
    has_next_page: bool = False
    end_cursor: str | None = None


class Page(CamelReply, Generic[Shape]):
    nodes: list[Shape]
    page_info: _PageInfo = _PageInfo()

    @property
    def next(self) -> str | None:
        return self.page_info.end_cursor if self.page_info.has_next_page else None


class Node(CamelReply):
    id: str = ""


class _Option(CamelReply):
    name: str
    value: str


class Choice(Node):
    """A variant."""

    selected_options: list[_Option] = []

    @property
    def options(self) -> dict[str, str]:
        return options_in((o.name, o.value) for o in self.selected_options if o.value != "Default Title")


class _Error(CamelReply):
    message: str = ""
    extensions: dict[str, Any] = {}


class _Bucket(CamelReply):
    currently_available: float = 0
    restore_rate: float = 100


class _Cost(CamelReply):
    requested_query_cost: float = 0
    throttle_status: _Bucket = _Bucket()


class _Extensions(CamelReply):
    cost: _Cost = _Cost()


class _Envelope(CamelReply):
    errors: list[_Error] = []
    extensions: _Extensions = _Extensions()


class _Data(CamelReply, Generic[Shape]):
    data: Shape


class Api:
    def __init__(self, settings: ShopifySettings, http: HttpClient) -> None:
        self.site = settings.url
        credentials: Credentials = Key(settings.token_env, _HEADER, "")
        if not settings.token_env:
            variables = settings.client_id_env, settings.client_secret_env
            token_url = f"{settings.url}/admin/oauth/access_token"
            credentials = ClientCredentials(
                http, token_url, *variables, in_form=True, header=_HEADER, prefix=""
            )
        self._vendor = Vendor(
            http, f"{settings.url}/admin/api/{VERSION}/graphql.json", credentials, _throttle
        )

    async def ask(self, shape: type[Shape], document: str, **variables: Any) -> Shape:
        writes = document.lstrip().startswith("mutation")
        response = await self._vendor.call(
            "POST", json={"query": document, "variables": variables}, writes=writes
        )
        if errors := read_as(_Envelope, response, of_write=writes).errors:
            message = f"Shopify says: {'; '.join(error.message for error in errors)[:300]}"
            if writes and any(error.extensions.get("code") not in _NOT_RUN for error in errors):
                raise OutcomeUnknownError(message)
            raise ToolError(message)
        return read_as(_Data[shape], response, of_write=writes).data  # type: ignore[valid-type]


def phrase(value: str) -> str:
    """`value` as one term of Shopify's search language."""
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _throttle(response: Response) -> None:
    if b"THROTTLED" not in response.body:
        return
    try:
        envelope = read_as(_Envelope, response)
    except ToolError:
        return  # the caller knows what an unreadable reply means for its request
    if any(error.extensions.get("code") == "THROTTLED" for error in envelope.errors):
        cost, bucket = envelope.extensions.cost.requested_query_cost, envelope.extensions.cost.throttle_status
        seconds = (cost - bucket.currently_available) / max(bucket.restore_rate, 1)
        raise ThrottledError("Shopify is throttling this app; try again later", seconds)
