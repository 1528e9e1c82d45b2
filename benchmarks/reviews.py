"""Prints `review_response`'s replies to Magento's sample reviews, for reading.

    python benchmarks/reviews.py REVIEWS.csv [--start 0] [--every 16] [--store FOLDER]

The policy is the example shop's.
"""

import argparse
import asyncio
import csv
import tempfile
from pathlib import Path

from planhop import Planhop
from planhop.shop.reviews.posts import titled

HELP = Path(__file__).parent.parent / "examples/shop/help"
SETTINGS = {
    "shop": {"agents": ["review_response"], "reviews": {}},
    "team": {"documents": {"help": [str(HELP)]}},
}


async def reply_to(rows: list[tuple[int, dict[str, str]]], store: str) -> None:
    calls = 0
    async with Planhop(store, config=SETTINGS) as planhop:
        for number, row in rows:
            review = f"{row['rating_value']} of 5 stars: {titled(row['title'], row['review'])}"
            answer = await planhop.ask(review, agent="review_response")
            calls += answer.usage.model_calls
            print(f"{number}. {' / '.join(review.splitlines())}\n   -> {answer.answer}", flush=True)
    print(f"{len(rows)} replies, {calls} calls of a chat model")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reviews", type=Path)
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--every", type=int, default=16)
    parser.add_argument("--store")
    given = parser.parse_args()
    with given.reviews.open(encoding="utf-8", newline="") as file, tempfile.TemporaryDirectory() as scratch:
        chosen = list(enumerate(csv.DictReader(file)))[given.start :: given.every]
        asyncio.run(reply_to(chosen, given.store or scratch))
