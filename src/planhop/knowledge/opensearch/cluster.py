"""One cluster, through the official client, whose failures become ours."""

import asyncio
import json
import ssl
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote

from planhop.core.errors import SettingsError, StoreError, missing_extra
from planhop.http.secrets import Secrets, read_token
from planhop.knowledge.settings import ClusterSettings

_BUSY = (429, 503)
_PAUSES = (0.25, 1.0)
"""Between tries. An index that was only just made is busy until its shards have started."""


class ClusterError(StoreError):
    """The cluster is out of reach, or has refused a request."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        """OpenSearch's own name for it."""


class Cluster:
    """Nothing is imported, read or opened until the first call."""

    def __init__(self, settings: ClusterSettings, table: str) -> None:
        """`table` is where `settings` stand in the settings file."""
        self._settings = settings
        self._table = table
        self._secrets = Secrets()
        self._client: Any = None
        self._opening = asyncio.Lock()

    async def open(self) -> None:
        """Finds what is wrong with the settings, and sends nothing."""
        async with self._opening:
            self._client = self._client or await asyncio.to_thread(self._new_client)

    async def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | str | None = None,
        *,
        bearing: Collection[str] = (),
        seconds: float | None = None,
        **query: str,
    ) -> Any:
        """Only for requests that are safe to repeat. Gives `None` after an error of a kind in `bearing`."""
        await self.open()
        from opensearchpy import OpenSearchException

        text = body if body is None or isinstance(body, str) else json.dumps(body)
        pauses = list(_PAUSES)
        while True:
            try:
                reply = await self._client.transport.perform_request(
                    method,
                    "/" + quote(path, safe="/,*"),
                    query,
                    text,
                    timeout=seconds or self._settings.seconds,
                )
            except OpenSearchException as error:
                if pauses and error.args and error.args[0] in _BUSY:
                    await asyncio.sleep(pauses.pop(0))
                    continue
                if (failure := self._failure_from(error)).kind in bearing:
                    return None
                raise failure from None
            if not isinstance(reply, dict):
                raise self.failure("does not answer as OpenSearch does")
            return reply

    async def search(self, index: str, body: Mapping[str, Any], **query: str) -> Any:
        """All of the result or none: a shard that fails or runs out of time fails the search."""
        limit = f"{max(round(self._settings.seconds * 1000), 1)}ms"
        strict = {"allow_partial_search_results": "false", "cancel_after_time_interval": limit}
        reply = await self.call("POST", f"{index}/_search", body, bearing=(), seconds=None, **strict, **query)
        if "hits" not in reply:
            raise self.failure("does not answer as OpenSearch does")
        return reply

    def failure(self, what: str, mend: str = "", kind: str = "") -> ClusterError:
        what = " ".join(self._secrets.hide(what).split())[:400]
        mend = mend or f"check the cluster, and [{self._table}] in the settings"
        return ClusterError(f"OpenSearch at {self._settings.url} {what}; {mend}", kind)

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.close()

    def _new_client(self) -> Any:
        try:
            from opensearchpy import AsyncOpenSearch
        except ImportError:
            raise missing_extra(f"[{self._table}]", "opensearch") from None
        settings = self._settings
        options: dict[str, Any] = {}
        if settings.username_env and settings.password_env:
            options["http_auth"] = read_token(settings.username_env), read_token(settings.password_env)
            self._secrets = Secrets(options["http_auth"][1:])
        if settings.url.startswith("https"):
            try:
                options["ssl_context"] = ssl.create_default_context(cafile=settings.ca_file)
            except OSError as error:
                raise SettingsError(
                    f"can't read certificates from {settings.ca_file}: {error}; check {self._table}.ca_file"
                ) from None
        try:
            # Its one retry is for a kept connection that the server has closed.
            return AsyncOpenSearch([settings.url.rstrip("/")], max_retries=1, retry_on_status=(), **options)
        except ValueError as error:
            raise SettingsError(f"{self._table}.url is wrong: {error}; mend it") from None

    def _failure_from(self, error: Exception) -> ClusterError:
        import opensearchpy

        if isinstance(error, opensearchpy.ConnectionTimeout):
            return self.failure(
                "did not answer in time", f"check the cluster, or raise {self._table}.seconds"
            )
        if isinstance(error, opensearchpy.ConnectionError):
            if isinstance(error.info, ssl.SSLCertVerificationError):
                return self.failure("has a certificate that is not trusted", f"check {self._table}.ca_file")
            return self.failure(f"can't be reached ({error.error})")
        if not isinstance(error, opensearchpy.TransportError):
            return self.failure("does not answer as OpenSearch does")
        if error.status_code in (401, 403):
            mend = f"check the account that {self._table}.username_env and password_env name, and its rights"
            return self.failure(f"refused the account (HTTP {error.status_code})", mend)
        return self.failure(
            f"answered HTTP {error.status_code} ({_reason(error.info)})", kind=str(error.error)
        )


def _reason(info: Any) -> str:
    try:
        return str(info["error"]["root_cause"][0]["reason"])
    except (LookupError, TypeError):
        return "with no reason given"
