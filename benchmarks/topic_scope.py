"""How well `TopicScope` tells a shop's requests from others: python benchmarks/topic_scope.py FOLDER

FOLDER holds test.csv (Bitext's support requests, in the column `utterance`) and off_topic.jsonl (CLINC150's,
in `text`). The first 200 off-topic rows were used to choose the default threshold, and are left out.
"""

import asyncio
import csv
import json
import sys
from pathlib import Path

from planhop.guards.guardrails import TopicContrast
from planhop.models.library import Models

TOPICS = [
    "orders",
    "delivery and shipping",
    "refunds and cancellations",
    "payments and invoices",
    "my account",
    "newsletter subscription",
    "contacting customer service",
    "complaints and reviews",
]


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


async def main(on_topic: list[str], off_topic: list[str]) -> None:
    models = Models()
    contrast = TopicContrast(TOPICS, models.embedder)
    on = await asyncio.gather(*map(contrast.lead, on_topic))
    off = await asyncio.gather(*map(contrast.lead, off_topic))
    await models.close()
    print(f"{models.embedder.name}: {len(on)} on topic, {len(off)} off topic")
    for threshold in (-0.2, 0.0, 0.1):
        passed = sum(lead >= threshold for lead in on) / len(on)
        refused = sum(lead < threshold for lead in off) / len(off)
        print(f"threshold {threshold:4}: {passed:.1%} on topic passed, {refused:.1%} off topic refused")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    requests = [row["utterance"] for row in csv.DictReader(lines_of(folder / "test.csv"))]
    others = [json.loads(line)["text"] for line in lines_of(folder / "off_topic.jsonl")[200:]]
    asyncio.run(main(requests, others))
