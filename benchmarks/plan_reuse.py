"""Measures what reusing a learned plan saves, and what it costs in F1.

    python benchmarks/plan_reuse.py QUESTIONS.jsonl STORE --learn 40

The first questions are answered with learning on. Each later one that matches a learned shape is then
answered twice, with reuse and without, in alternating order. Nothing is learned from those. The runs belong
to a user of their own, who is erased at the end. Replies are never cached, since time is what is measured.
"""

import argparse
import asyncio
import secrets
import time
from pathlib import Path
from statistics import fmean

from planhop import Planhop
from planhop.core.scope import Scope
from planhop.evaluation.matching import token_f1
from planhop.evaluation.questions import parse_questions
from planhop.memory import SqlMemory
from planhop.models.library import Models
from planhop.models.settings import ModelSettings
from planhop.roles.learning import matching
from planhop.storage.sqlite import SqliteStore


async def measured(app, question):
    """The run's id, whether its plan was a learned one, and its seconds, F1 and model calls."""
    started, reused = time.monotonic(), False
    async for event in app.ask(question.question):
        reused |= event.type == "plan_made" and event.source == "learned"
    answer = event.answer
    f1 = max((token_f1(answer.short_answer, gold) for gold in question.answers), default=0.0)
    return answer.run_id, reused, (time.monotonic() - started, 100 * f1, answer.usage.model_calls)


async def main(options):
    questions = parse_questions(options.questions.read_text(encoding="utf-8"), options.questions.name)
    models = Models(ModelSettings(**({"default": options.model} if options.model else {})))
    scope = Scope(user=f"plan-reuse-{secrets.token_hex(4)}")
    reusing, planning = (
        Planhop(options.store, config={"run": {"learn": learn}}, model=models).for_user(scope.user)
        for learn in (True, False)
    )
    pairs = []
    store = SqliteStore(options.store)
    memory = SqlMemory(store, models.embedder)
    async with reusing, planning:
        try:
            for question in questions[: options.learn]:
                await reusing.ask(question.question)
            learned = await memory.plans.all(scope)
            later = questions[options.learn :]
            matched = [question for question in later if matching(learned, question.question)]
            print(f"{len(learned)} shapes learned; {len(matched)} of {len(later)} later questions match one")
            for number, question in enumerate(matched[: options.most]):
                order = [reusing, planning][:: 1 if number % 2 else -1]
                runs = {app: await measured(app, question) for app in order}
                run_id, reused, figures = runs[reusing]
                await memory.forget_runs(scope, [run_id])
                pairs += [(figures, runs[planning][2])] if reused else []
        finally:
            await reusing.erase()
            await store.close()
    for label, side in zip(("reused", "planned"), zip(*pairs, strict=True), strict=False):
        seconds, f1, calls = map(fmean, zip(*side, strict=True))
        print(f"{label:8} {len(side)} questions: {seconds:.2f} s, F1 {f1:.1f}, {calls:.1f} model calls")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("store", type=Path, help="holds the questions' documents")
    parser.add_argument("--learn", type=int, default=40, help="how many questions to learn from")
    parser.add_argument("--most", type=int, default=20, help="how many matching questions to compare")
    parser.add_argument("--model", help="in place of the default model")
    asyncio.run(main(parser.parse_args()))
