"""Lists and reads files at an fsspec URL, such as `s3://bucket/reports`. All of it blocks."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

from planhop.core.errors import InputError, PlanhopError, UnreadableFileError, missing_extra
from planhop.http.secrets import masked
from planhop.knowledge.digests import digest_of, digest_of_file
from planhop.knowledge.readers import ReadLimits, can_read

_REMOTE = re.compile(r"(?!https?://|file://)(?:[a-z]\w+::)*[a-z][\w+.-]+://", re.IGNORECASE)
_WEB = re.compile(r"::https?\b", re.IGNORECASE)
# In git's and GitHub's URLs, what looks like a password names a branch or a repository.
_CREDENTIALS = re.compile(r"(?<!git)(?<!github)://[^/@]*:[^@]*@|\?.*=")
_OF_CONTENT = ("etag", "e_tag", "md5hash", "crc", "sha", "hex", "blob_id")
_OF_TIME = ("mtime", "modify", "modified", "last_modified", "lastmodified", "updated", "created")
_DEEPEST = 64


def is_remote(source: str) -> bool:
    """A web page is not, as it goes through our own client, and nor is a `file://` path."""
    return bool(_REMOTE.match(source))


def of_content(digest: str) -> str:
    """A source's digest, without the version that a remote file's ends with."""
    return digest.partition(":")[0]


@dataclass(frozen=True, slots=True)
class RemoteFile:
    system: Any = field(compare=False, repr=False)
    path: str
    size: int | None
    version: str
    """It changes when the file does. Empty where the listing gives no such sign."""

    def is_stored_as(self, digest: str) -> bool:
        return bool(self.version) and digest.endswith(f":{self.version}")

    def digest(self, data: bytes) -> str:
        return f"{digest_of_file(data)}:{self.version}"

    def read(self, limits: ReadLimits) -> bytes:
        limits.check("file_bytes", self.size or 0)
        try:
            data: bytes = self.system.cat_file(self.path)
        except Exception as error:  # each protocol has errors of its own
            raise UnreadableFileError(f"it can't be downloaded ({_cause(error)})") from None
        limits.check("file_bytes", len(data))
        if len(data) < (self.size or 0):
            raise UnreadableFileError("less of it arrived than was listed; add it again")
        return data


class Child(NamedTuple):
    name: str
    kind: str
    """`file`, `directory`, or another of the protocol's own."""
    file: RemoteFile


class Remote:
    """Every failure is an `InputError`, so a listing that breaks off is never taken for a whole one."""

    def __init__(self, url: str) -> None:
        if _CREDENTIALS.search(url):
            raise InputError(
                f"{masked(url)} holds a password or a query; credentials belong in the environment"
            )
        if _WEB.search(url):
            raise InputError(
                f"{url} leads to the web through another protocol; download it, and add the file"
            )
        self.url = url if url.endswith("://") else url.rstrip("/")
        with self._explained():
            self._system, self.path = _opened(self.url)

    def file(self) -> RemoteFile | None:
        """`None` for a folder."""
        with self._explained():
            is_named_so = "/" in self.path and can_read(self.path)
            entry = self._system.info(self.path) if is_named_so else {}
            return self._file(self.path, entry) if entry.get("type") == "file" else None

    def children(self, folder: str) -> list[Child]:
        if folder.count("/") > _DEEPEST:
            raise InputError(
                f"{self.url} has folders over {_DEEPEST} deep; look for a link to a folder above"
            )
        with self._explained():
            try:
                entries = {each["name"].rstrip("/"): each for each in self._system.ls(folder, detail=True)}
            except FileNotFoundError:
                if folder != self.path:
                    raise
                entries = {}  # a bucket has no empty folders, so the two can't be told apart
        return [
            Child(path.rpartition("/")[2], entry["type"], self._file(path, entry))
            for path, entry in sorted(entries.items())
            if path.strip("/") != folder.strip("/")  # a bucket may list a marker for the folder itself
        ]

    def _file(self, path: str, entry: Mapping[str, Any]) -> RemoteFile:
        facts = {name.lower(): value for name, value in entry.items()}
        sign = next(filter(None, map(facts.get, (*_OF_CONTENT, *_OF_TIME))), None)
        size = entry.get("size")
        return RemoteFile(self._system, path, size, digest_of(size, str(sign)).hex() if sign else "")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PlanhopError:
            raise
        except ImportError as error:
            raise InputError(f"{self.url} needs a package that is not installed; {error}") from None
        except Exception as error:
            mend = "check the address, the network, and the credentials in the environment"
            raise InputError(f"{self.url} can't be listed ({_cause(error)}); {mend}") from None


def _opened(url: str) -> tuple[Any, str]:
    """A new file system each time, since one that is kept also keeps its listings."""
    import fsspec

    if not url.startswith("s3://"):
        links = {name: {"skip_instance_cache": True} for name in re.findall(r"(?:^|::)(\w+)(?=:)", url)}
        system, path = fsspec.url_to_fs(url, **links)
        return system, path
    try:
        from obstore.fsspec import FsspecStore  # s3fs would hold back packages that we share with it
    except ImportError:
        raise missing_extra("s3://, which is read with obstore,", "s3") from None
    retries: Any = {"max_retries": 2, "retry_timeout": timedelta(seconds=60)}
    client: Any = {"timeout": timedelta(minutes=10), "allow_http": True}  # for an http:// endpoint
    store = FsspecStore("s3", retry_config=retries, client_options=client, skip_instance_cache=True)  # type: ignore[call-overload]
    return store, url.removeprefix("s3://")


def _cause(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "it is not there"
    return masked(" ".join(str(error).partition("\n\n")[0].split()))[:300] or type(error).__name__
