"""What the docs' examples take for granted, what they must print, and why a few are not run."""

import asyncio
import json
import os
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from planhop import Approve, Planhop, ScriptedModel
from planhop.app.awaitables import Background
from planhop.knowledge import readers
from tests.engine.team.kit import all_reading
from tests.integrations.kit import answer_from, roles
from tests.loopback import Reply
from tests.release import commands
from tests.release.full_store import a_review, served
from tests.server.kit import serving
from tests.servers import new_database, server
from tests.shop.connectors.fake_try_on import FakeFashn, selfie, shop_with

NOT_RUN = {
    r"^planhop (serve|mcp|worker)\b": "it goes on until it is stopped, and has tests of its own",
    r"^planhop migrate\b": "it needs the reader's database; test_migrate.py runs it",
    r"\w://": "it names a host that is not one of this test's fakes",
    r"^planhop .*\bSET/": "it needs a public data set, which is not in the repository",
}
"""By a pattern of the example. A command is still parsed."""

_MILL = "Where was the founder of Harbour Mill born?"
_SAID = {
    "does this come in blue?": 'search_products(kind="raincoats", color="blue")',
    "What is your refund policy?": 'ask_help(question="What is your refund policy?")',
    "try on the Harbour Raincoat": 'try_on(product="Harbour Raincoat")',
}
_QUESTION = {"id": "1", "question": _MILL, "answers": ["Leeds"]}
SAMPLES = {
    "notes/mill.md": "Ada Quill founded Harbour Mill.\n",
    "notes/ada.md": "Ada Quill was born in Leeds.\n",
    "notes.md": "The mill opens at nine.\n",
    "reports/2024.md": "Revenue rose 5%.\n",
    "filings/alder/2022.md": "Capital spending was $4 million.\n",
    "questions.jsonl": json.dumps(_QUESTION),
}


def scripted():
    def two_hops(first):
        return f"E1 = {first}\nE2 = Where was #E1 born?"

    def read(prompt):
        return answer_from(prompt) if "Request: " in prompt.messages[-1].text else ""

    models = roles(
        {
            _MILL: two_hops("Who founded Harbour Mill?"),
            "Where was the founder of Alder Mill born?": two_hops("Who is the founder of Alder Mill?"),
            "Where was the founder of Tandemwerk born?": two_hops("Who started Tandemwerk?"),
            "Compare the battery offers": "- Prices: What is the price of each battery pack?",
            "Refund 30 on order A1": 'E1 = refund(order="A1", amount=30)',
        },
        executor=ScriptedModel(read, capable=False),
    )
    return all_reading(_SAID, models)


class Stage(ExitStack):
    """One example, with the names that it finds and the fakes that it talks to."""

    def __init__(self, code, own_ports, monkeypatch, apps):
        super().__init__()
        self.code, self.monkeypatch, self._ports, self._apps = code, monkeypatch, own_ports, apps
        self.names, self.words, self.checks = {"__name__": "example"}, {}, []
        self.own_url = "http://no.fake.yet"
        self.callback(self._close_apps)

    def own(self, url):
        self._ports.add(urlsplit(url).port)
        self.own_url = url
        return url

    def fake(self, reply):
        return self.own(self.enter_context(served(reply)))

    def filled(self, words):
        return [self.words[word]() if word in self.words else word for word in words]

    def _close_apps(self):
        for app in self._apps:
            app.__exit__()


def documents(path):
    def add(stage):
        assert commands.run("add", path).code == 0

    return add


def an_app(path):
    def make(stage):
        documents(path)(stage)
        stage.names |= {"app": Planhop(), "Planhop": Planhop}

    return make


def a_server(stage):
    documents("examples/docs")(stage)
    listening, loop = serving(Planhop()), Background()
    stage.callback(loop.stop)
    url = stage.own(loop.run(listening.__aenter__()).address)
    stage.callback(lambda: loop.run(listening.__aexit__(None, None, None)))
    stage.code = stage.code.replace("http://127.0.0.1:8000", url)


def a_cluster(stage):
    """The worker is stopped once it has driven a run."""
    queue, store = server("temporal"), stage.enter_context(new_database())
    Path("planhop.toml").write_text(f'store = "{store}"\ntemporal.url = "{queue}"\n')
    from planhop.worker import work

    def stock() -> int:
        return 7

    async def work_once(app):
        working = asyncio.create_task(work(app))
        asking = asyncio.ensure_future(app.ask("How many?", plan="E1 = stock()"))
        [first], _ = await asyncio.wait([working, asking], return_when=asyncio.FIRST_COMPLETED)
        stage.names["answer"] = first.result()
        working.cancel()
        await asyncio.wait([working])

    stage.monkeypatch.setattr("planhop.worker.work", work_once)
    stage.names["my_tools"] = [stock]
    stage.checks.append(lambda names: names["answer"].short_answer == "7")


def a_shop_to_refund(stage):
    stage.names["shop"] = SimpleNamespace(refund=lambda order, amount, key: {"refunded": amount})
    stage.checks.append(lambda names: names["answer"].status == "answered")


def a_large_refund(stage):
    def is_blocked(names):
        def refund(amount: int) -> str:
            return "sent"

        app = Planhop(tools=[refund], guardrails=[names["SmallRefunds"]()])
        return "need a manager" in app.ask("Refund", plan="E1 = refund(101)").wait().answer

    stage.checks.append(is_blocked)


def a_sites_token(stage):
    shop = Planhop(config="examples/shop/planhop.toml").shop
    stage.checks.append(lambda names: shop.customer_in(names["token"]("ada")).wait() == "ada")


def langchain_parts(stage):
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import tool

    class Wiki(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document("The mill opens at nine.")]

    @tool
    def send_email(text: str) -> str:
        """Sends an e-mail."""
        return "sent"

    stage.names |= {"Planhop": Planhop, "retriever": Wiki(), "send_email": send_email}
    stage.checks.append(lambda names: names["app"].ask("Tell", plan='E1 = send_email("Hi")').wait().requests)


def a_team(stage):
    Path("planhop.toml").write_text('[team]\nvoice = "Plain and brief."\n')
    stage.checks.append(
        lambda names: names["app"].ask("saddles?", agent="stores").wait().agents[0] == "stores"
    )


def orders_and_payments(stage):
    @dataclass
    class Record:
        number: str

    async def pay(number, amount, key):
        return Record(number)

    def find_refund(number: str, amount: Decimal) -> Record | None:
        return None

    def both_work(names):
        app = Planhop(tools=[names["find_order"], names["refund"]])
        waiting = app.ask("Refund", plan='E1 = find_order("A1")\nE2 = refund(#E1.number, 30)').wait()
        return app.resume(waiting.run_id, Approve()).wait().status == "answered"

    orders, payments = SimpleNamespace(get=lambda user, number: Record(number)), SimpleNamespace(refund=pay)
    stage.names |= {"Order": Record, "Refund": Record, "Decimal": Decimal, "find_refund": find_refund}
    stage.names |= {"orders": orders, "payments": payments}
    stage.checks.append(both_work)


def a_fitting_room(stage):
    service = FakeFashn()
    config = shop_with(service, stage.fake(service), Path.cwd(), stage.monkeypatch)
    Path("me.jpg").write_bytes(selfie())
    stage.names |= {"app": Planhop(config=config), "Path": Path}
    stage.checks.append(lambda names: names["jpeg"].startswith(b"\xff\xd8"))


def a_review_site(stage):
    url = stage.fake(a_review("r1", "The strap broke."))
    Path("planhop.toml").write_text(f'[shop.reviews.feefo]\nmerchant = "fennel&finch"\nurl = "{url}"\n')
    stage.words["RUN"] = lambda: commands.run("drafts", "--json").rows[0]["drafts"][0]["run_id"]


def a_shop(stage):
    os.chdir("examples/shop")


def a_handbook_online(stage):
    url = stage.fake(
        Reply("<h1>Handbook</h1><p>Leave is 25 days.</p>", headers={"Content-Type": "text/html"})
    )
    Path("planhop.toml").write_text('[http]\nprivate = ["127.0.0.1"]\n')
    stage.words["https://example.com/handbook"] = lambda: f"{url}/handbook"


def its_own_script(stage):
    """The example's own `ScriptedModel` must be used up."""
    stage.checks.append(lambda names: names["model"].assert_done() is None)


def a_reader_in_the_source(stage):
    def is_searched(names):
        stage.monkeypatch.setitem(readers._READERS, ".srt", names["read_subtitles"])
        Path("talk.srt").write_text("1\n00:01:05,000 --> 00:01:08,000\nThe mill opens\nat nine.\n")
        app = Planhop()
        app.add("talk.srt").wait()
        [found] = app.search("mill").wait()
        return (found.text, found.location) == ("The mill opens at nine.", "00:01:05")

    stage.names |= {name: each for name, each in vars(readers.text).items() if not name.startswith("_")}
    stage.checks.append(is_searched)


ASSUMED = {
    ("extending.md", "ScriptedModel("): its_own_script,
    ("extending.md", "read_subtitles"): a_reader_in_the_source,
    ("actions.md", "shop.refund"): a_shop_to_refund,
    ("answers.md", "app.ask"): an_app("notes"),
    ("memory.md", "app.ask"): an_app("examples/docs"),
    ("connectors.md", "planhop reviews"): a_review_site,
    ("cli.md", "planhop plan"): documents("notes"),
    ("cluster.md", "await work("): a_cluster,
    ("eval.md", "eval questions.jsonl"): documents("notes"),
    ("guardrails.md", "SmallRefunds"): a_large_refund,
    ("knowledge.md", "example.com/handbook"): a_handbook_online,
    ("connectors.md", "shop leads"): a_shop,
    ("report.md", "shop report"): a_shop,
    ("orders.md", "def token"): a_sites_token,
    ("plans.md", "app.plan"): an_app("notes"),
    ("protocols.md", "127.0.0.1:8000"): a_server,
    ("protocols.md", "as_tool"): langchain_parts,
    ("protocols.md", "planhop_graph"): documents("examples/docs"),
    ("python.md", "async with"): an_app("examples/docs"),
    ("teams.md", "Agent("): a_team,
    ("tools.md", "def find_order"): orders_and_payments,
    ("connectors.md", "give_photo"): a_fitting_room,
}
"""By page, and by words of the example."""

PRINTS = {
    ("README.md", "Tandemwerk"): "Ilse Brandt",
    ("actions.md", "shop.refund"): "'order': 'A1'",
    ("answers.md", "app.ask"): "Leeds",
    ("cli.md", "Harbour Mill"): "Leeds",
    ("protocols.md", "Tandemwerk"): "Ilse Brandt",
    ("python.md", "Tandemwerk"): "Ilse Brandt",
    ("python.md", "Harbour Mill"): "Leeds",
    ("shop.md", "planhop chat"): "refund",
}
"""The fake reader finds Tandemwerk's founder, but not her birthplace. `.ci/release` asks the real one."""
