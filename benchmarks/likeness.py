"""How well the report groups unanswered questions, and leaves small talk out, with the default embedder.

    python benchmarks/likeness.py benchmarks/questions/likeness.tune.jsonl

A line of the file is questions that one answer would serve, or small talk. All are model-written.
"""

import asyncio
import json
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from planhop import Planhop
from planhop.app.api import Internals
from planhop.app.reporting import example_vectors
from planhop.conversations.likeness import distinctive, grouped, small_talk


async def main(file: str, folder: str) -> None:
    rows = [json.loads(line) for line in Path(file).read_text().splitlines()]
    topics = {text: number for number, row in enumerate(rows) for text in row.get("questions", ())}
    talk, topic = [text for row in rows for text in row.get("small_talk", ())], [*topics.values()]
    async with Planhop(folder, config={}) as app:
        components = Internals.of(app).components
        usual, chatter = await example_vectors(components)
        own = [await components.models.embedder.embed(each, "query") for each in ([*topics], talk)]
    asked, said, chatter, usual = distinctive(usual, *own, chatter, usual)
    wanted = sum(one == other for one, other in combinations(topic, 2))
    print(f"| alike | pairs of {wanted} joined | joined wrongly |\n|---|---|---|")
    for alike in (0.3, 0.35, 0.4, 0.45, 0.5):
        pairs = [topic[a] == topic[b] for group in grouped(asked, alike) for a, b in combinations(group, 2)]
        print(f"| {alike} | {sum(pairs)} | {pairs.count(False)} |")
    for name, vectors in (("small talk", said), ("questions", asked)):
        print(f"{name} left out: {small_talk(vectors, usual, chatter).sum()} of {len(vectors)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(sys.argv[1], temporary))
