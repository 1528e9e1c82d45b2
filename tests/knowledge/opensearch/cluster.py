"""A test's own corner of the real OpenSearch server, and a gate in front of it."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.servers import server


class Scratch:
    """The names of its indices start with `prefix`."""

    def __init__(self, http):
        self.http, self.url, self.prefix = http, str(http.base_url), f"test{uuid.uuid4().hex[:12]}"
        self.keyword_index = {"url": self.url, "index": f"{self.prefix}-own", "shards": 2, "replicas": 0}

    def call(self, method, path, body=None):
        return self.http.request(method, path, json=body).raise_for_status().json()

    def fill(self, name, documents):
        """Writes `documents`, by id, and gives the index's whole name."""
        index = f"{self.prefix}-{name}"
        lines = [line for key, each in documents.items() for line in ({"index": {"_id": key}}, each)]
        body, headers = (
            "".join(json.dumps(line) + "\n" for line in lines),
            {"Content-Type": "application/json"},
        )
        assert not self.http.post(f"{index}/_bulk?refresh", content=body, headers=headers).json()["errors"]
        return index

    def indices(self):
        return self.call("GET", f"{self.prefix}*?expand_wildcards=all")

    def delete_all(self):
        for name in self.indices():
            self.call("DELETE", name)


@contextmanager
def scratch_cluster():
    with httpx.Client(base_url=server("opensearch"), trust_env=False, timeout=60) as http:
        scratch = Scratch(http)
        try:
            yield scratch
        finally:
            scratch.delete_all()


def forbid_own_keywords(monkeypatch):
    """So that whatever is found by keywords was found by OpenSearch, however slow the machine."""

    async def refuse(*_):
        raise AssertionError("the store's own keyword index was searched")

    monkeypatch.setattr("planhop.knowledge.sqlite.index.SqliteIndex.by_keywords", refuse)
    monkeypatch.setattr("planhop.knowledge.postgres.index.PostgresIndex.by_keywords", refuse)
    monkeypatch.setattr("planhop.knowledge.opensearch.index._PATIENCE_SECONDS", 120)


class Gate(ThreadingHTTPServer):
    """Passes requests on. `before` sees each one first, and may give a status and body to answer with."""

    def __init__(self, scratch, tls):
        super().__init__(("127.0.0.1", 0), _Passing)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.scratch, self.before = scratch, lambda request: None


class _Passing(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not (given := self.server.before(self)):
            headers = {"Content-Type": "application/json"}
            reply = self.server.scratch.http.request(self.command, self.path, content=body, headers=headers)
            given = reply.status_code, reply.json()
        data = json.dumps(given[1]).encode()
        self.send_response(given[0])
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


@contextmanager
def gate_before(scratch, tls=None):
    with Gate(scratch, tls) as gate:
        threading.Thread(target=gate.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield gate
        finally:
            gate.shutdown()
