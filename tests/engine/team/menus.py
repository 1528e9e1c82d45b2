"""A small team whose agents have menus. Each call is one step, of the tool of its name."""

from dataclasses import replace

from planhop import Agent, ToolContext, tool
from planhop.core.plan import Plan, Step
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, Preview
from planhop.roles.team.agent import SUBJECT, TEXT, Action, Menu
from planhop.tools.teamwork import read_again, replied


async def in_turn(calls, task):
    steps = (
        Step(f"E{n}", each.name, each.arguments, after=(f"E{n - 1}",)[: n - 1])
        for n, each in enumerate(calls, 1)
    )
    return Plan(tuple(steps))


def with_menu(name, purpose, tools, *actions, **more):
    return Agent(name=name, purpose=purpose, tools=tools, menu=Menu(actions, in_turn), **more)


def saying(text, **more):
    return Outcome(value=text, reply=(Statement(text),), **more)


class Counter:
    def __init__(self, status="late"):
        self.status = status
        self.done = []

    async def track(self, item: str) -> Outcome:
        instead = f"another {item}" if self.status == "cancelled" else ""
        return saying(f"Your {item} is {self.status}.", subject=f"green {item}", instead=instead)

    async def find(self, kind: str, suits: str = "") -> Outcome:
        self.done.append(("find", kind, suits))
        return saying(f"We have blue {kind} for $90.", subject=f"blue {kind}")

    async def fit(self, context: ToolContext, size: str = "") -> Outcome:
        if not size and (size := context.ask("Which size?", ["S", "M"])) not in ("S", "M"):
            return read_again("products", replied("Which size?", size))
        return saying(f"Size {size} is in stock.")

    async def refund(self, item: str, context: ToolContext) -> Outcome:
        self.done.append(("refund", item, context.consent))
        return saying("I have refunded $40.")

    async def preview(self, arguments, context):
        return Preview("Shall I refund it?", {"Amount": "$40", "Item": f"the Alder {arguments['item']}"})

    @property
    def agents(self):
        refund = replace(tool(self.refund, writes=True), preview=self.preview)
        return [
            with_menu(
                "orders",
                "orders",
                [self.track, refund],
                Action("track", "Where a thing is.", {"item": TEXT}, ["item"]),
                Action("refund", "Refund a thing.", {"item": TEXT}, ["item"], waits=True),
                handoffs=["products"],
            ),
            with_menu(
                "products",
                "products",
                [self.find, self.fit],
                Action("find", "Find a product.", {"kind": TEXT, "suits": SUBJECT}, ["kind"]),
                Action("fit", "Whether a size is there.", {"size": TEXT}, waits=True),
                examples=["another coat", "show me boots"],
            ),
        ]


def in_german(prompt):
    """A rewording that knows the lines of `Counter`."""
    lines = prompt.messages[-1].text.rpartition("\nInto German.")[0]
    for english, german in {
        "Shall I refund it?": "Soll ich es erstatten?",
        "Amount": "Betrag",
        "Item": "Artikel",
        "the Alder coat": "der Mantel Alder",
        "I have refunded $40.": "Ich habe 40,00 $ erstattet.",
        "Which size?": "Welche Größe?",
        "Size M is in stock.": "Größe M ist da.",
    }.items():
        lines = lines.replace(english, german)
    return lines
