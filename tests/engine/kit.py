"""Tools and small helpers for the tests of runs."""

import asyncio

from planhop import ToolError, tool
from tests.scripts import sources_in

CARD = "4111 1111 1111 1111"
ORDERS = [
    {"id": "A1", "status": "pending", "total": 30, "placed": "3 March 2024"},
    {"id": "A2", "status": "sent", "total": 120, "placed": "12 January 2024", "coupon": "TEN"},
    {"id": "A3", "status": "pending", "total": 9.5, "placed": "1 April 2023"},
]


class Shop:
    """Its tools note each call that reaches them."""

    def __init__(self):
        self.calls = []
        self.sent = []

    @property
    def tools(self):
        reads = [
            self.echo,
            self.nothing,
            self.broken,
            self.orders,
            self.hang,
            tool(self.hang, name="slow", timeout=0.02),
        ]
        return [*reads, tool(self.refund, writes=True), tool(self.email, writes=True)]

    async def echo(self, text: str) -> str:
        self.calls.append(text)
        return text

    async def nothing(self, text: str = "") -> str | None:
        self.calls.append(f"nothing {text}".strip())
        return None

    async def broken(self, text: str = "") -> str:
        self.calls.append(f"broken {text}".strip())
        raise RuntimeError("out of order")

    async def orders(self) -> list[dict]:
        return ORDERS

    async def hang(self) -> str:
        await asyncio.Event().wait()

    async def refund(self, order: str, amount: float = 5) -> str:
        if order == "closed":
            raise ToolError("that order is closed")
        self.sent.append((order, amount))
        if order == "lost":
            raise ConnectionResetError
        return f"refunded {order}"

    async def email(self, text: str) -> str:
        self.sent.append(text)
        return "sent"


def then_content(*replies):
    """These replies. After them the reviewer wants nothing more, and the solver repeats the last source."""
    left = list(replies)

    def respond(prompt):
        if left:
            return left.pop(0)
        return last_source(prompt) if (prompt.grammar or "").startswith('root ::= "From') else "continue"

    return respond


def last_source(prompt, having=""):
    """As a small model's answer."""
    found = [
        (mark, text.strip().split("\n")[-1]) for mark, text in sources_in(prompt).items() if having in text
    ]
    if not found:
        return "From nothing. Not found: They do not say."
    return "From {0}: {1}\nShort answer: {1}".format(*found[-1])


def preapproved(*names):
    return {"run": {"preapproved": list(names)}}


def of_type(events, kind):
    return [event for event in events if event.type == kind]


async def journalled(app, answer, kind):
    return of_type(await app.events(answer.run_id), kind)


async def statuses(app, answer):
    return {e.step: e.status for e in await journalled(app, answer, "step_ended") if not e.path}


async def values(app, answer):
    ended = await journalled(app, answer, "step_ended")
    return {e.step: e.outcome.value for e in ended if e.status == "done" and not e.path}


async def shown(app, answer):
    """All that a reader of the run's answer and stream is given as text."""
    said = [event.text for event in await journalled(app, answer, "said")]
    return "\n".join([*said, answer.answer, answer.short_answer, *answer.unknown])


def prompted(model):
    return "\n".join(message.text for prompt in model.prompts for message in prompt.messages)


def on_disk(folder, pattern="*.db*"):
    return b"".join(path.read_bytes() for path in folder.rglob(pattern))


class Crash(BaseException):
    """Stands for the death of the process."""


def crash_at(app, sequence):
    """From the event with this number on, nothing more reaches the journal."""
    journal = app._components.journal
    append = journal.append

    async def failing(scope, *events, hold):
        if events[-1].sequence >= sequence:
            raise Crash
        await append(scope, *events, hold=hold)

    journal.append = failing
