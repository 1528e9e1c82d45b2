"""A scripted customer talks to the whole shop, routing included."""

import copy
import re
import secrets
from collections import Counter

from dataset import changes_of, customer_of, label_of
from policy import Policy, state_in

from planhop.shop.commerce import Address


class Shopper:
    """Knows the task's right actions, and asks for them one at a time in fixed sentences.

    It names items by their title, and new ones by the options that differ. It gives an order number only to
    cancel or redirect, or when asked. It is signed in, as by the shop's site. It
    answers a question from the right action, and says yes only to the right change: after a wrong one it
    says no and tries once more, with the order number and every option.

    With `verbatim`, its only request is the task's own `reason_for_call` with "you" made "I". That text is
    stage direction for a language model, often with facts to hold back and second choices.
    """

    def __init__(self, bench, task, verbatim):
        self.bench, self.task, self.verbatim = bench, task, verbatim
        self.user = customer_of(task, bench.data)
        self.policy, self.goals = Policy(bench.data, self.user), changes_of(task)
        self.app = bench.assistant.for_user(secrets.token_hex(4))
        self.transcript, self.wrong = [], 0

    async def finishes(self):
        await self.app.shop.sign_in("c", await self.app.shop.token(self.user))
        if self.verbatim:
            text = self.task["user_scenario"]["instructions"]["reason_for_call"]
            for second, first in (("you are", "I am"), ("your", "my"), ("you", "I")):
                text = re.sub(rf"(?i)\b{second}\b", first, text)
            await self._pursue(text, list(self.goals))
        for goal in () if self.verbatim else self.goals:
            if not await self._pursue(self._request(goal, fully=False), [goal]):
                await self._pursue(self._request(goal, fully=True), [goal])
        wanted = Policy(self.bench.data, self.user)
        for goal in self.goals:
            wanted.apply(goal)
        return await state_in(self.bench.shop, self.user) == wanted.state()

    async def _pursue(self, message, goals):
        for _ in range(12):
            answer = await self.app.ask(message, conversation="c")
            self.transcript += [f"> {message}", f"{'+'.join(answer.agents)}: {answer.answer}"]
            if not answer.requests:
                break
            request = answer.requests[0]
            if request.kind == "question":
                message = self._reply(request, goals)
            elif met := self._met_by(request.arguments.get("changes", ()), goals):
                message = "yes"
                for goal in met:
                    self.policy.apply(goal)
                    goals.remove(goal)
            else:
                message, self.wrong = "no", self.wrong + 1
        return not goals

    def _met_by(self, changes, goals):
        def after(change):
            policy = copy.copy(self.policy)
            policy.orders, policy.methods = copy.deepcopy((policy.orders, policy.methods))
            if "address" in change:
                change = change | {"address": Address(**change["address"]).model_dump()}
            return policy.apply(change) and policy.state()

        met = [
            next((g for g in goals if after(change) and after(g) == after(change)), None)
            for change in changes
        ]
        return met if all(met) and len(met) == len({id(goal) for goal in met}) else []

    def _things(self, goal):
        """Each item's title and options, and the options that it is to have."""
        for place, name in enumerate(goal.get("items", ())):
            item = next(i for i in self.bench.data["orders"][goal["order"]]["items"] if i["item_id"] == name)
            variants = self.bench.data["products"][item["product_id"]]["variants"]
            new = variants[goal["new_items"][place]]["options"] if "new_items" in goal else {}
            yield item["name"].lower(), item["options"], new

    def _request(self, goal, *, fully):
        action, order = goal["action"], f"order {goal.get('order')}"
        method = label_of(self.policy.methods[goal["payment_method"]]) if "payment_method" in goal else ""
        if action == "cancel":
            return f"Please cancel {order}. Reason: {goal['reason']}."
        if action == "change_payment":
            return f"Please change the payment method of {order} to my {method}."
        if "address" in goal:
            whose = f"the address of {order}" if "order" in goal else "my default address"
            return f"Please change {whose} to {Address(**goal['address'])}."
        things, within = [], f"In {order}, " * fully
        for title, old, new in self._things(goal):
            options = [f"{name} {value}" for name, value in new.items() if fully or value != old[name]]
            things.append(f"the {title}" + f" for one with {', '.join(options)}" * bool(new))
        if action == "return":
            return f"{within}I would like to return {' and '.join(things)}. Please refund my {method}."
        return f"{within}I would like to swap {' and '.join(things)}. Use my {method} for any difference."

    def _reply(self, request, goals):
        question = request.text.lower()
        for goal in goals:
            if reply := self._choice(question, request.choices, goal):
                return reply
        return "never mind"

    def _choice(self, question, choices, goal):
        things = list(self._things(goal))
        if "payment method" in question or "why" in question:
            method = self.policy.methods.get(goal.get("payment_method"))
            return goal.get("reason") if "why" in question else method and label_of(method)
        picked = []
        for choice in choices:
            numbers = re.findall(r"#W\d+", choice)
            options = [
                new if "in place of" in question else old
                for t, old, new in things
                if t in f"{question} {choice}".lower()
            ]
            values = re.split(r", |: | for \$|\) from |\)$|^[^(]*\(", choice)
            fits = choice.startswith("Order") or any(
                each and set(each.values()) <= set(values) for each in options
            )
            picked += [choice] if fits and numbers in ([], [goal.get("order")]) else []
        return next(iter(picked), "")


async def customer(bench, tasks, options):
    for verbatim in (False, True):
        tally = Counter()
        for task in filter(changes_of, tasks):
            bench.reset()
            shopper = Shopper(bench, task, verbatim)
            finished = await shopper.finishes()
            tally.update(tasks=1, finished=finished, clean=finished and not shopper.wrong)
            if options.show and (shopper.wrong or not finished):
                print(f"--- task {task['id']} {finished=}", *shopper.transcript, sep="\n", flush=True)
        print(
            f"customer, {'verbatim' if verbatim else 'plain'}: "
            f"{tally['finished']} of {tally['tasks']} tasks that have a write are finished, "
            f"{tally['clean']} with no wrong confirmation on the way",
            flush=True,
        )
