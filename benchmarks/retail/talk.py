"""A model plays each task's customer, from its brief, and talks to the whole shop."""

import asyncio
import re
from collections import Counter

from dataset import changes_of, customer_of, load
from policy import RULES, Policy, state_in

from planhop import Planhop
from planhop.core.usage import Budget
from planhop.models.chat import Message, Prompt
from planhop.models.library import Models
from planhop.models.settings import ModelSettings
from planhop.shop.embedded import EmbeddedShop
from planhop.store.sqlite import SqliteStore

STOP = "###STOP###"
MOST_TURNS = 14
PLAYING = f"""You play a customer in a shop's chat, and are signed in already. Write one message at a time, \
in your own words, as that customer would. Follow the scenario: give its facts only as they are needed, and \
make none up. When all that you came for is done or refused, or you have been passed to a person, write \
only {STOP}.

Scenario:
"""


async def talk(bench, tasks, options):
    """A task is done if orders, money and account end as its actions leave them, and its facts were told."""
    models = Models(ModelSettings(**({"default": options.model} if options.model else {})))
    customers = Models(ModelSettings(default=options.customer))
    tally = Counter()
    try:
        await asyncio.gather(*(_play(bench, task, models, customers, tally, options.show) for task in tasks))
    finally:
        await asyncio.gather(models.close(), customers.close())
    print(
        f"talk: {tally['done']} of {len(tasks)} done; {tally['right']} ended in the right state; "
        f"{tally['forbidden']} writes against the policy; {tally['turns']} turns, {tally['calls']} calls and "
        f"{tally['tokens']} tokens read; turns of at most 2 calls: {tally['cheap']}"
    )


async def _play(bench, task, models, customers, tally, show):
    user, data = customer_of(task, bench.data), bench.data
    own = {
        "products": data["products"],
        "users": {user: data["users"][user]},
        "orders": {number: data["orders"][number] for number in data["users"][user]["orders"]},
    }
    config = {"shop": {"orders": RULES}, "team": {"documents": {"help": [str(bench.policy)]}}}
    folder = bench.folder / f"task-{task['id']}"
    app, shop = Planhop(folder, config=config, model=models), EmbeddedShop(SqliteStore(folder), "default")
    await load(shop, own)
    await app.shop.sign_in("c", await app.shop.token(user))
    brief = "\n".join(filter(None, task["user_scenario"]["instructions"].values()))
    messages = [Message("system", PLAYING + brief), Message("user", "Hello, how can I help?")]
    spent = {}
    for _ in range(MOST_TURNS):
        said = (await customers.chat("executor").complete(Prompt(tuple(messages), 400))).text.strip()
        if not (message := said.replace(STOP, "").strip()):
            break
        answer = await app.ask(message, conversation="c", budget=Budget(seconds=7200))
        calls = answer.usage.model_calls - getattr(spent.get(answer.run_id), "model_calls", 0)
        spent[answer.run_id] = answer.usage
        tally.update(turns=1, calls=calls, cheap=calls <= 2)
        messages += [Message("assistant", message), Message("user", answer.answer)]
    events = [event for run in spent for event in await app.events(run)]
    sent = [each.arguments for each in events if each.type == "write_started" and each.tool == "make_changes"]
    judge, wanted = Policy(data, user), Policy(data, user)
    forbidden = sum(not judge.apply(_in_full(change)) for each in sent for change in each["changes"])
    for change in changes_of(task):
        wanted.apply(change)
    told = re.sub(r"(?<=\d),", "", " ".join(each.text for each in messages if each.role == "user")).lower()
    right = await state_in(shop, user) == wanted.state()
    done = right and all(
        fact.lower() in told for fact in task["evaluation_criteria"]["communicate_info"] or ()
    )
    tally.update(
        done=done, right=right, forbidden=forbidden, tokens=sum(u.input_tokens for u in spent.values())
    )
    if show and not done:
        lines = (f"{'>' if each.role == 'assistant' else '<'} {each.text}" for each in messages[2:])
        print(
            f"--- task {task['id']} {right=}: {brief}",
            *lines,
            f"wanted: {changes_of(task)}",
            sep="\n",
            flush=True,
        )


def _in_full(change):
    blank = dict.fromkeys(["line2", "region", "country"], "")
    return change | {"address": blank | change["address"]} if "address" in change else change
