"""Whether a taught answer reaches questions in other words, and leaves near ones alone.

    python benchmarks/teaching.py [--split tune] [--owner]

Twelve answers are taught to the example shop at once. The encoders are the real ones. A script stands in for
a small chat model and passes each message on as it is, so this measures what such a model is shown, and not
what it makes of it. With `--owner`, the wrong sentences are ticked among those offered, as a person would.
Otherwise the default ticks stay.
"""

import argparse
import asyncio
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from planhop import Planhop, ScriptedModel
from planhop.core.text import words
from planhop.models.chat import Prompt
from planhop.roles.grammars import literal
from planhop.roles.prompts import load

HERE = Path(__file__).parent
SHOP = HERE.parent / "examples/shop/planhop.toml"


def is_reading(prompt: Prompt) -> bool:
    return prompt.messages[0].text.startswith(load("team_read_small")[0].text)


def script(prompt: Prompt) -> str:
    if is_reading(prompt):
        return f"en\nask_help(question={literal(prompt.messages[-1].text.rpartition('Message: ')[2])})"
    return "Not found"


async def shown_for(message: str, app: Planhop, model: ScriptedModel) -> tuple[str, bool]:
    """The sources in the answer's prompt, and whether the grammar let the message be turned away."""
    model.prompts.clear()
    await app.ask(message)
    first, texts = model.prompts[0], (each.messages[-1].text for each in model.prompts)
    may_refuse = is_reading(first) and ("decline" in first.grammar or "ask_help" not in first.grammar)
    sources = next((text for text in texts if "<evidence>" in text), "")
    return sources.partition("<evidence>")[2].partition("</evidence>")[0], may_refuse


async def main(split: str, owner: bool) -> None:
    rows = [*map(json.loads, (HERE / f"questions/teaching.{split}.jsonl").read_text().splitlines())]
    wrong = [text for row in rows for text in row["old"]]
    model, count = ScriptedModel(script, capable=False), Counter[str]()
    with tempfile.TemporaryDirectory() as store:
        async with Planhop(store, config=SHOP, model=model) as app:
            await app.teaching.pages()
            taught = [words(row["question"]) for row in rows]
            near = [each for row in rows for each in row["near"] if words(each) not in taught]
            best = {message: (await app.teaching.overlaps(message))[:1] for message in near}
            for row in rows:
                offered = await app.teaching.overlaps(row["question"], row["answer"])
                due = [each for each in offered if any(text in each.sentence for text in row["old"])]
                count["wrong sentences"] += len(row["old"])
                count["  offered"] += len(due)
                count["  ticked by default"] += sum(each.likely for each in due)
                count["sound sentences ticked by default"] += sum(e.likely and e not in due for e in offered)
                await app.teaching.answer(row["question"], row["answer"], corrects=due if owner else None)
            for row in rows:
                opening = re.split(r"(?<=\w{4})\. ", row["answer"])[0]
                for message in row["same"]:
                    shown, may_refuse = await shown_for(message, app, model)
                    is_stale = any(text in shown for text in row["old"])
                    count["questions in other words"] += 1
                    count["  shown the answer"] += opening in shown
                    count["  shown the old fact"] += is_stale
                    count["  could be turned away"] += may_refuse
                    if opening not in shown or is_stale:
                        print("missed:", message)
            for message in (each for each in best if best[each] and best[each][0].likely):
                (sentence,), (shown, _) = best[message], await shown_for(message, app, model)
                count["near questions that a page answers"] += 1
                count["  still shown its sentence"] += (is_kept := sentence.sentence in shown)
                is_shared = any(text in sentence.sentence for text in wrong)
                count["  lost it with a wrong fact in the same sentence"] += is_shared and not is_kept
                if not is_kept:
                    print("lost:", message)
    for measure, number in count.items():
        print(f"{measure:<50} {number}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--split", choices=["tune", "heldout"], default="heldout")
    parser.add_argument("--owner", action="store_true")
    asyncio.run(main(**vars(parser.parse_args())))
