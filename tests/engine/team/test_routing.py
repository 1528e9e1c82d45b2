"""The router: follow-ups, what is off topic, and what it keeps and learns."""

import pytest

from planhop import Agent
from planhop.memory.lessons import Lesson
from planhop.memory.vectors import SqlVectors
from planhop.roles.team.router import Router
from tests.fakes import HashEmbedder

TEAM = [
    Agent(
        name="orders", purpose="parcels", examples=["where is my parcel", "my coat hasn't come", "a refund"]
    ),
    Agent(name="products", purpose="products", examples=["which boots would go with a coat", "show me hats"]),
    Agent(name="human_transfer", purpose="a person", examples=["it arrived torn", "torn, I want a refund"]),
]
EVERYONE = [*(agent.name for agent in TEAM), "refusal"]


class Counting(HashEmbedder):
    async def embed(self, texts, kind):
        self.embedded += texts
        return await super().embed(texts, kind)


def router_for(agents, lessons=(), embedder=None, kept=None):
    async def current():
        return lessons

    return Router(agents, embedder or HashEmbedder(), current, kept)


@pytest.fixture
def router():
    return router_for(TEAM)


@pytest.mark.parametrize(
    ("message", "agent"),
    [
        ("Hello, where is my parcel?", "orders"),
        ("show me hats", "products"),
        ("It arrived torn and I want a refund", "human_transfer"),
        ("where is my parcell", "orders"),
        ("tell me a joke", "refusal"),
        ("what is the capital of Australia", "refusal"),
    ],
)
async def test_a_message_goes_to_the_agent_with_the_nearest_examples(router, message, agent):
    assert (await router.best(message, EVERYONE)).agent == agent


@pytest.mark.parametrize(
    ("message", "agent"),
    [("where is my parcel", "orders"), ("where is my parcel? show me hats", ""), ("zzz qqq", ""), ("", "")],
)
async def test_it_has_no_doubt_only_if_every_sentence_is_plainly_one_agents(router, message, agent):
    assert await router.beyond_doubt(message, EVERYONE) == agent


async def test_it_is_sure_only_of_what_is_like_one_agents_examples(router):
    assert (await router.best("where is my parcel", EVERYONE)).sure
    assert not (await router.best("zzz qqq", EVERYONE)).sure


@pytest.mark.parametrize(
    ("message", "agent"),
    [("in blue?", "products"), ("the second one", "products"), ("where is my parcel", "orders")],
)
async def test_a_follow_up_stays_and_a_new_request_moves_on(router, message, agent):
    assert (await router.best(message, EVERYONE, previous="products")).agent == agent


async def test_only_those_among_are_chosen(router):
    assert (await router.best("where is my parcel", ["products"])).agent == "products"
    assert (await router.best("where is my parcel", [])).agent == "refusal"


@pytest.mark.parametrize(("declined", "agent"), [([], "reader"), (["sell me shares"], "refusal")])
async def test_documents_may_be_on_any_subject_unless_the_team_says_otherwise(declined, agent):
    reader = Agent(name="reader", purpose="facts in the papers", knowledge=["papers"])
    router = router_for([reader, Agent(name="refusal", purpose="", examples=declined)])
    assert (await router.best("who painted the Mona Lisa", ["reader", "refusal"])).agent == agent


async def test_a_lesson_is_embedded_alone_never_kept_and_goes_when_erased(store):
    lessons, embedder, kept = [], Counting(), SqlVectors(store, "north")
    router = router_for(TEAM, lessons, embedder, kept)
    before = await router.best("boots zebra quilt", EVERYONE)
    embedder.embedded.clear()
    lessons.append(Lesson(run_id="r", agent="orders", request="boots zebra quilts"))
    assert (before.agent, (await router.best("boots zebra quilt", EVERYONE)).agent) == ("products", "orders")
    assert embedder.embedded == ["boots zebra quilts", "boots zebra quilt"]
    assert "boots zebra quilts" not in await kept.load(embedder.name)
    lessons.clear()
    assert await router.best("boots zebra quilt", EVERYONE) == before


@pytest.mark.both_stores
async def test_a_new_process_embeds_only_new_examples_unless_the_embedder_changed(store):
    kept = SqlVectors(store, "north")
    await router_for(TEAM, kept=kept).best("hats", EVERYONE)
    grown, same, other = [*TEAM, Agent(name="sizes", purpose="sizes")], Counting(), Counting("other")
    for embedder in (same, other):
        await router_for(grown, embedder=embedder, kept=kept).best("hats", EVERYONE)
    assert same.embedded == ["sizes", "hats"]
    assert "where is my parcel" in other.embedded
