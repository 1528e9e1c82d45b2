"""How often the example shop's router is right to send a message straight to the help pages.

    python benchmarks/routing.py FOLDER [--split train] [--first N]

FOLDER holds train.csv and test.csv (Bitext's support requests, with `utterance` and `intent`) and
off_topic.jsonl (CLINC150's, in `text`). The off-topic requests are read only with the test split.
"""

import argparse
import asyncio
import csv
import json
import random
import tempfile
from pathlib import Path

from planhop import Planhop, ScriptedModel
from planhop.knowledge.within import EVERYTHING

SHOP = Path(__file__).parent.parent / "examples/shop/planhop.toml"
INTENTS = {
    "order_management": (
        "cancel_order change_order track_order get_refund track_refund change_shipping_address"
    ),
    "human_transfer": "contact_human_agent",
    "general_support": (
        "check_refund_policy check_cancellation_fee check_payment_methods delivery_options recover_password"
    ),
}
AGENT_OF = {intent: agent for agent, intents in INTENTS.items() for intent in intents.split()}
JOINTS = (" and ", ", and ", ". ", ". Also, ", " and also ")
JOINS = 300


def joined(rows: list[dict[str, str]], count: int) -> list[tuple[str, set[str]]]:
    """Pairs of requests for two different agents, each pair as one message."""
    chance, messages = random.Random(0), []
    while len(messages) < count:
        first, second = chance.sample(rows, 2)
        if len(agents := {AGENT_OF[first["intent"]], AGENT_OF[second["intent"]]}) == 2:
            text = first["utterance"].rstrip(".?! ") + chance.choice(JOINTS) + second["utterance"]
            messages.append((text, agents))
    return messages


async def measure(app: Planhop, rows: list[dict[str, str]], off_topic: list[str], first: int | None) -> None:
    resources = await app._runner.resources(EVERYTHING)

    async def goes_straight(message: str) -> bool:
        return await resources.team.router.beyond_doubt(message, resources.tools) == "general_support"

    known = [row for row in rows if row["intent"] in AGENT_OF]
    kinds = {
        "for the help pages": [r["utterance"] for r in known if AGENT_OF[r["intent"]] == "general_support"],
        "for another agent": [r["utterance"] for r in known if AGENT_OF[r["intent"]] != "general_support"],
        "off topic": off_topic,
        "two joined": [text for text, _ in joined(known, JOINS)],
    }
    for kind, messages in kinds.items():
        straight = [await goes_straight(message) for message in messages[:first]]
        print(f"{kind}: {sum(straight)} of {len(straight)} go straight to the help pages", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--first", type=int, help="only this many of each kind, after a seeded shuffle")
    given = parser.parse_args()
    rows = list(csv.DictReader((given.folder / f"{given.split}.csv").read_text("utf-8").splitlines()))
    random.Random(0).shuffle(rows)
    lines = (
        (given.folder / "off_topic.jsonl").read_text("utf-8").splitlines() if given.split == "test" else []
    )
    with tempfile.TemporaryDirectory() as store:
        async with Planhop(store, config=SHOP, model=ScriptedModel(capable=False)) as app:
            await measure(app, rows, [json.loads(line)["text"] for line in lines], given.first)


if __name__ == "__main__":
    asyncio.run(main())
