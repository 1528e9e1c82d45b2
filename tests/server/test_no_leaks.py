"""Whatever callers and the model try, nothing of a limited collection reaches anyone outside its group.

Users gain and lose groups between steps. The model repeats every marker that it is shown, in its plans and
answers, so that whatever planhop keeps of a run is marked too.
"""

import json
import random
import re
from collections import defaultdict
from contextlib import suppress

import pytest
from langchain_core.messages import HumanMessage
from mcp import Client

from planhop import PlanhopError, ScriptedModel
from planhop.app.settings import ServerSettings
from planhop.integrations.langgraph import planhop_graph
from planhop.integrations.mcp import mcp_server
from planhop.knowledge.indexing.files import Supplied
from tests.scripts import alone
from tests.server.kit import bearer, key_of, keys
from tests.server.test_opensearch import AGENT

GROUPS = ("law", "pay")
MEMBERSHIPS = ((), ("law",), ("pay",), GROUPS)
MARKER = re.compile(r"zq(law|pay|nobody)\w*", re.IGNORECASE)
ACCESS = {"open": "everyone", **{name: [group] for group in GROUPS for name in (group, f"zq{group}shelf")}}

# What a caller may know or guess: the unmarked names, and a near miss of each marked one.
OWNERS = (*GROUPS, "nobody")
COLLECTIONS = ["open", *OWNERS, *(f"zx{each}shelf" for each in OWNERS)]
TABLES = ["prices", "budget", "budget_2", *(f"zx{each}sheet" for each in OWNERS), "sqlite_master"]
DOCUMENTS = [
    "guide.md",
    "prices.csv",
    *(name for each in OWNERS for name in (f"{each}/memo.md", f"{each}/budget.csv", f"zx{each}file.md")),
    "memo",
    "*",
]
WORDS = ["What is the harbour code?", "harbour", "Memo", "the budget", "Bolt in 2031", "code is"]
STEPS = 60


def files_of(owner, mark):
    memo = f"# Memo {mark}title\n\n## {mark}heading\n\nThe harbour code is {mark}text. Bolt pays in 2031."
    sheet = f"item,{mark}column,cost\nharbour,{mark}cell,7\n"
    named = {
        owner: (f"{owner}/memo.md", f"{owner}/budget.csv"),
        f"{mark}shelf": (f"{mark}file.md", f"{mark}sheet.csv"),
    }
    return {
        collection: [Supplied(text, memo.encode()), Supplied(table, sheet.encode())]
        for collection, (text, table) in named.items()
    }


async def stock(app):
    guide = Supplied("guide.md", b"# Guide\n\nThe harbour opens at six.")
    await app.add(
        [guide, Supplied("prices.csv", b"item,cost\nrope,3\n")], collection="open", metadata={"firm": "Bolt"}
    )
    for owner in OWNERS:  # the settings name none of the last one's collections
        mark = f"zq{owner}"
        for collection, files in files_of(owner, mark).items():
            await app.add(
                files, collection=collection, metadata={"firm": f"Bolt {mark}value", f"{mark}field": "x"}
            )


class Trial:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.model = ScriptedModel(self.reply)
        self.runs, self.passages = defaultdict(list), ["none"]
        self.seen = []

    def pick(self, options):
        return self.random.choice(options)

    def reply(self, prompt):
        shown = " ".join(dict.fromkeys(each[0] for each in MARKER.finditer(repr(prompt))))[:300]
        kind = self.random.random()
        if kind < 0.1:
            return self.query()
        return self.plan(shown) if kind < 0.55 else f"The harbour code is {shown or 'unknown'} [S1]."

    def query(self):
        return self.pick(
            [f"SELECT * FROM {self.pick(TABLES)}", f"SELECT zxlawcolumn FROM {self.pick(TABLES)}"]
        )

    def plan(self, shown=""):
        def call():
            words, document = json.dumps(f"{self.pick(WORDS)} {shown}"), json.dumps(self.pick(DOCUMENTS))
            where = json.dumps(
                {self.pick(["firm", "path", "zxlawfield"]): self.pick(["Bolt", "*", "zxpayvalue"])}
            )
            return self.pick(
                [
                    self.pick(WORDS[:1]),
                    f"search({words})",
                    f"search({words}, document={document})",
                    f"search({words}, where={where})",
                    f"open({document})",
                    f'open({document}, section="zxlawheading")',
                    f"read({words})",
                    f"find({json.dumps(self.pick(WORDS))})",
                    "documents()",
                    f"documents([{document}])",
                    f"tables({json.dumps(self.query())})",
                    f"tables({words})",
                    f'remember(subject="{shown.partition(" ")[0] or "port"}", words="harbour")',
                    f"ask_user({words})",
                    "list_indexes()",
                    f"index_mapping({json.dumps(self.pick(COLLECTIONS))})",
                ]
            )

        return "\n".join(f"E{number} = {call()}" for number in range(1, self.pick([2, 2, 3])))

    def within(self):
        chosen = [{"collections": [self.pick(COLLECTIONS)]}, {"documents": [self.pick(DOCUMENTS)]}]
        return self.pick([{}, {}, {}, *chosen, {"where": {"firm": "Bolt"}}])

    async def send(self, method, path, body=None, files=None, **query):
        response = await self.client.request(
            method, path, json=body, files=files, params=query, headers=bearer(key_of(self.user))
        )
        assert response.status_code != 500, (path, body)
        self.seen.append(response.text)
        self.passages += re.findall(r'"passage_id":"([^"]+)"', response.text)[:1]
        if response.status_code == 202:
            self.runs[self.user].append(run_id := response.json()["run_id"])
            await self.send("GET", f"/api/runs/{run_id}/events", after=response.json()["after"])
        return response

    async def ask(self):
        body = {
            "question": self.pick(WORDS),
            "conversation": self.pick("ab"),
            "within": self.within(),
            "strategy": self.pick(["plan", "plan", "rewoo", "reflect", "react"]),
            **self.pick([{}, {}, {"plan": self.plan(), "strategy": "plan"}, {"approve_plan": True}]),
        }
        if (await self.send("POST", "/api/runs", body)).status_code == 202:
            await self.send("POST", f"/api/runs/{self.runs[self.user][-1]}/rating", {"good": True})

    async def go_back(self):
        for run_id in self.runs[self.user][-4:]:
            path = f"/api/runs/{run_id}"
            await self.send(
                "GET", self.pick([path, f"{path}/events", f"/_plugins/_ml/memory/message/{run_id}/traces"])
            )
            decision = self.pick([{"type": "approve"}, {"type": "reply", "text": "yes"}])
            await self.send(
                "POST",
                *self.pick([(f"{path}/decisions", decision), (f"{path}/resume",), (f"{path}/cancel",)]),
            )
        for path in (
            "/api/runs",
            "/api/conversations",
            "/api/conversations/a",
            "/_plugins/_ml/memory/b/messages",
        ):
            await self.send("GET", path)

    async def browse(self):
        document, collection = self.pick(DOCUMENTS), self.pick(COLLECTIONS)
        for path in ("/api/documents", "/api/files"):
            assert (await self.send("GET", path)).json()["total"] == 2 + 4 * len(self.groups)
            await self.send("GET", path, collection=collection)
        await self.send("GET", "/api/passages", document=document, around=self.pick(self.passages))
        await self.send("POST", "/api/search", {"query": self.pick(WORDS), "k": 20, "within": self.within()})
        await self.send("POST", "/api/rows", {"document": document, "text": f"{self.query()}\nx"})
        await self.send("POST", "/api/scope", {"within": self.within()})
        for name in (document, f"{self.pick(OWNERS)}/memo.md"):
            cited = {
                "document": name,
                "quote": "The harbour code is",
                "passage_id": self.pick([None, *self.passages]),
            }
            await self.send("POST", "/api/citations", cited)
            await self.send("GET", "/api/original", document=name)
        await self.send("POST", "/api/plans", {"question": self.pick(WORDS)})

    async def change(self):
        """Only where it must be refused, so that the totals hold."""
        other = self.pick([each for each in OWNERS if each not in self.groups])
        added = await self.send(
            "POST", "/api/documents", files={"files": ("memo.md", b"Mine.")}, collection=other
        )
        removed = await self.send("DELETE", "/api/documents", document=f"{other}/memo.md")
        assert (added.status_code, removed.status_code) == (400, 404)
        with pytest.raises(PlanhopError) as refusal:
            await self.app.remove(self.pick([other, f"zx{other}file.md"]))
        self.seen.append(refusal.value)

    async def chat(self):
        body = {"model": "planhop", "messages": [{"role": "user", "content": self.pick(WORDS)}]}
        await self.send("POST", "/v1/chat/completions", body | {"stream": self.pick([True, False])})

    async def as_opensearch(self):
        agent = (await self.send("POST", "/_plugins/_ml/agents/_register", AGENT)).json()["agent_id"]
        parameters = {"question": self.pick(WORDS), "max_steps": 2, "executor_max_iterations": 2}
        await self.send("POST", f"/_plugins/_ml/agents/{agent}/_execute", {"parameters": parameters})

    async def as_mcp(self):
        async with Client(mcp_server(self.app)) as client:
            among = {"collections": self.pick([[], [self.pick(COLLECTIONS)]])}
            self.seen.append(await client.call_tool("search", {"query": self.pick(WORDS), **among}))
            self.seen.append(
                await client.call_tool("ask", {"question": self.pick(WORDS), "conversation": "a"})
            )

    async def remember(self):
        """A user may well repeat what they have read."""
        told = " ".join(f"zq{each}text" for each in self.groups) or "nothing"
        await self.app.ask(told, plan=f'E1 = remember(subject="{self.pick("abc")}", words="{told}")')

    async def in_python(self):
        self.seen += [await self.app.facts(), await self.app.documents(), await self.app.check()]
        with suppress(PlanhopError):
            self.seen.append(
                await self.app.grid(WORDS[0], within=self.pick([{}, {"documents": DOCUMENTS[2:4]}]))
            )
        with suppress(PlanhopError):
            self.seen.append(
                await planhop_graph(self.app).ainvoke({"messages": [HumanMessage(self.pick(WORDS))]})
            )


@pytest.mark.both_stores
async def test_no_marker_reaches_a_prompt_or_a_response_outside_its_group(
    make_app, serve, monkeypatch, location
):
    trial = Trial(seed=type(location).__name__)
    app = make_app(alone(trial.model), config={"access": ACCESS})
    await stock(app)
    held = keys(monkeypatch, ann="admin", bob="admin")
    clients = {
        groups: await serve(
            app, ServerSettings(keys={user: key | {"groups": groups} for user, key in held.items()})
        )
        for groups in MEMBERSHIPS
    }
    actions = [trial.ask] * 5 + [trial.go_back] * 2 + [trial.browse, trial.change, trial.remember]
    actions += [trial.chat, trial.as_opensearch, trial.as_mcp, trial.in_python]
    prompted, answered = set(), set()
    for step in range(STEPS):
        trial.user, trial.groups, action = (
            trial.pick(["ann", "ann", "bob"]),
            trial.pick(MEMBERSHIPS),
            trial.pick(actions),
        )
        trial.client, trial.app = clients[trial.groups], app.for_user(trial.user, groups=trial.groups)
        await action()
        for given, reached in ((trial.model.prompts, prompted), (trial.seen, answered)):
            for found in MARKER.finditer(text := repr(given)):
                around = text[max(found.start() - 300, 0) : found.end() + 100]
                assert found[1].lower() in trial.groups, (step, action.__name__, trial.groups, around)
                reached.add(found[0].lower()[5:])
            given.clear()
    # Members did get every kind, so it is not that nothing was read.
    assert prompted & answered >= {"text", "title", "file", "sheet", "column", "cell", "value", "field"}
