"""Remote folders to fill: in fsspec's memory, and on the S3 server that `.ci/servers` starts."""

import uuid
from urllib.parse import urlsplit

import fsspec
import pytest

from tests.servers import server


class Bucket:
    def __init__(self, system, url):
        self.system, self.url, self.downloads = system, url, []
        self._path = url.partition("://")[2]

    def write(self, name, text):
        self.system.pipe_file(f"{self._path}/{name}", text.encode())

    def delete(self, name):
        self.system.rm_file(f"{self._path}/{name}")

    def names(self, urls):
        return sorted(url.removeprefix(f"{self.url}/") for url in urls)


@pytest.fixture
def bucket(request, monkeypatch):
    """In memory, unless it is parametrized with "s3". `downloads` names the files that were read."""
    from planhop.knowledge.indexing.remote import RemoteFile

    folder = uuid.uuid4().hex
    if getattr(request, "param", "memory") == "s3":
        address = urlsplit(server("s3"))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{address.hostname}:{address.port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", address.username)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", address.password)
        store = pytest.importorskip("obstore.fsspec").FsspecStore
        system = store("s3", client_options={"allow_http": True}, skip_instance_cache=True)
        made = Bucket(system, f"s3://planhop/{folder}")
    else:
        made = Bucket(fsspec.filesystem("memory"), f"memory://{folder}")
    read = RemoteFile.read

    def counted(file, limits):
        made.downloads.append(file.path.rpartition("/")[2])
        return read(file, limits)

    monkeypatch.setattr(RemoteFile, "read", counted)
    return made
