"""How a product search's CPU time grows with the catalogue.

    PYTHONPATH=. python benchmarks/catalogue_scale.py 500 50000

The products are made up from a seed, with four variants each. The encoders are the tests' word-overlap ones
and the model's reading is scripted, so this times the filters, the indexes and the engine, and no model.
"""

import argparse
import asyncio
import csv
import random
import statistics
import tempfile
import time
from pathlib import Path

from planhop import Planhop, ScriptedModel
from tests.fakes import fake_models

KINDS = "Jackets Raincoats Shirts Sweaters Jeans Skirts Dresses Boots Sneakers Scarves Hats Bags".split()  # noqa: SIM905
COLOURS = ["Black", "Blue", "Green", "Red", "Grey", "White", "Brown", "Navy"]
MATERIALS = ["Cotton", "Wool", "Linen", "Leather", "Nylon", "Silk"]
TRAITS = "quilted padded cropped ribbed pleated hooded washed brushed lined slim relaxed striped".split()  # noqa: SIM905
REQUESTS = {
    "filters": '"{kind}", include=["{colour}"], size="M", max_price={price}',
    "a negation, in order": '"{kind}", exclude=["{material}"], sort="cheapest"',
    "filters and words": '"{kind}", include=["{trait}", "{material}"]',
    "words alone": '"anything", need="{trait} and {other}"',
    "words that no product has": '"{kind}", need="stargazing"',
    "a title": '"{title}"',
    "nothing fits": '"{kind}", include=["{colour}"], max_price=5',
}
"""The arguments of `search_products`."""


def write_export(path, count, dice):
    titles = []
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        head = ["Handle", "Title", "Body (HTML)", "Type", "Material (product.metafields.custom.material)"]
        rows.writerow(
            [*head, "Option1 Name", "Option1 Value", "Option2 Name", "Option2 Value", "Variant Price"]
        )
        for number in range(count):
            name = "".join(dice.choice("bdfklmnprstv") + dice.choice("aeiou") for _ in range(3)).title()
            kind, material, traits = dice.choice(KINDS), dice.choice(MATERIALS), dice.sample(TRAITS, 3)
            titles.append(f"{name} {traits[0].title()} {kind}")
            about = [f"p{number}", titles[-1], f"It is {', '.join(traits)}.", kind, material]
            price = dice.randrange(20, 300)
            for colour in dice.sample(COLOURS, 2):
                rows.writerows(
                    [*about, "Color", colour, "Size", size, price] for size in dice.sample("SML", 2)
                )
    return titles


def request(wording, titles, dice):
    trait, other = dice.sample(TRAITS, 2)
    chosen = {"colour": COLOURS, "kind": KINDS, "material": MATERIALS}
    values = {name: dice.choice(options).lower() for name, options in chosen.items()}
    return wording.format(
        **values, trait=trait, other=other, title=dice.choice(titles), price=dice.randrange(100, 250)
    )


async def measure(count, repeats):
    dice, times, calls = random.Random(1), {}, []
    model = ScriptedModel(lambda prompt: f"en\nsearch_products({calls[-1]})")
    with tempfile.TemporaryDirectory() as folder:
        titles = write_export(export := Path(folder) / "products.csv", count, dice)
        config = {"shop": {"agents": ["product_search"]}}
        async with Planhop(Path(folder) / "store", config=config, model=fake_models(model)) as app:
            started = time.process_time()
            await app.shop.import_products(export)
            print(f"{count:,} products: imported and indexed in {time.process_time() - started:.0f} s of CPU")
            for name, wording in REQUESTS.items():
                taken = []
                for _ in range(repeats + 1):
                    calls.append(request(wording, titles, dice))
                    started = time.process_time()
                    answer = await app.ask("a search")
                    taken.append(time.process_time() - started)
                    assert answer.blocks or name == "nothing fits" or "I'm sorry" in answer.answer, (
                        answer.answer
                    )
                times[name] = 1000 * statistics.median(taken[1:])
    return times


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--repeats", type=int, default=21)
    options = parser.parse_args()
    results = [await measure(size, options.repeats) for size in options.sizes]
    for name in REQUESTS:
        times = [each[name] for each in results]
        print(f"{name}: {', '.join(f'{ms:.1f} ms' for ms in times)} ({times[-1] / times[0]:.1f}x)")


if __name__ == "__main__":
    asyncio.run(main())
