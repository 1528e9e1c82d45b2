from planhop.core.scope import Scope
from planhop.memory.conversations import Turn
from planhop.memory.lessons import LearnedPlan
from planhop.memory.sql import SqlMemory
from tests.fakes import HashEmbedder

ANA, BEN = Scope(user="ana"), Scope(user="ben")


async def test_erased_text_is_gone_from_the_file_and_its_log(store, location):
    memory = SqlMemory(store, HashEmbedder())
    run_ids = [f"r{number}" for number in range(40)]
    for number, run_id in enumerate(run_ids):
        for scope, word in ((ANA, "zanzibar"), (BEN, "bergen")):
            turn = Turn(run_id=run_id, question=word, standalone_question=word, answer=word * number * 20)
            await memory.conversations.append(scope, word, turn)
            await memory.facts.remember(scope, f"My team is {word} {number}", run_id)
            await memory.plans.save(scope, LearnedPlan(question=f"{word} {number}", plan=word, run_id=run_id))
    await memory.plans.retire(ANA, "zanzibar 3", "r3")

    def on_disk():
        return b"".join(path.read_bytes() for path in location.iterdir())

    assert b"zanzibar" in on_disk()
    await memory.erase(ANA)
    assert b"zanzibar" not in on_disk()
    assert len(await memory.conversations.recent(BEN, "bergen", 100)) == 40


async def test_reading_an_empty_memory_makes_no_file(store, tmp_path):
    memory = SqlMemory(store, HashEmbedder())
    assert await memory.plans.all(ANA) == []
    await memory.erase(ANA)
    assert list(tmp_path.iterdir()) == []
