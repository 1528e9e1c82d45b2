"""The `lead_generation` agent. Saving a lead and subscribing it are two writes, and each takes a yes."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from planhop.core.errors import ToolError
from planhop.core.plan import Condition, Expression, Plan, Ref, Step, single_step
from planhop.core.record import Record
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Preview, ToolContext
from planhop.roles.team.agent import HUMAN_TRANSFER, TEXT, Action, Agent, Call, Menu, Task
from planhop.shop.leads.store import Consent, Lead, LeadStore
from planhop.shop.orders.addresses import EMAIL
from planhop.shop.orders.customers import Customers
from planhop.tools.function import tool
from planhop.tools.teamwork import read_again, replied

_AGENT = "lead_generation"
_ACTIONS = (
    Action(
        "leave_contact",
        "They want the newsletter, word of a restock, or to make a wholesale enquiry.",
        {"name": {**TEXT, "description": "their own, only if this message gives it"}},
        waits=True,
    ),
    Action("unsubscribe", "They want no more marketing e-mails.", capable=True),
)
_WHICH_ADDRESS = "Gladly. Which e-mail address should we use?"
_ONCE_MORE = "I need one whole e-mail address for that. Could you give it again?"
_RATHER_NOT = "I'd rather not say"
_HIDDEN = "This chat hides what you typed, so I can't take it here. Please sign in, and ask me again."
_NO_REQUEST = "I have saved nothing. What would you like me to do with that address?"
_ON_ACCOUNT = "the address on your account"
_BUTTON = "[pressed Confirm]"
_REQUEST_CHARACTERS = 1000
_NAME_CHARACTERS = 80

_CONTACT = Ref("E1")
_NO_CONTACT: Arguments = {"at": None}
"""Without a time, so that the write after it is skipped."""
_ONCE_TAKEN = (
    Step("E2", "save_lead", {"contact": _CONTACT}, when=Condition(Ref("E1", ("at",)))),
    Step("E3", "ask_consent", {"contact": _CONTACT}, when=Condition(Ref("E2"))),
    Step("E4", "subscribe", {"contact": _CONTACT, "consent": Ref("E3")}),
)


class Contact(Record):
    """What goes through the journal. A customer's own address stays out, as a mask would spoil it there."""

    typed: str
    """Empty for the address of the signed-in customer."""
    at: datetime
    name: str = ""
    amends: str = ""
    """The request that this message corrects."""

    @property
    def shown(self) -> str:
        return self.typed or _ON_ACCOUNT


class ConsentSought(Record):
    """The question about marketing. It is an argument of the write, so a yes covers these words alone."""

    question: str
    at: datetime


def lead_generation(store: LeadStore, customers: Customers, shop_name: str, small_print: str) -> Agent:
    tools = _LeadTools(store, customers, shop_name, small_print)
    save = tool(tools.save_lead, writes=True, read_back=tools.lead_saved)
    subscribe = tool(tools.subscribe, writes=True, read_back=tools.subscribed)
    return Agent(
        name=_AGENT,
        purpose="our newsletter, and leaving your details for our team",
        tools=[
            tools.take_contact,
            replace(save, preview=tools.proposal, always_asks=True),
            tools.ask_consent,
            replace(subscribe, preview=_question, always_asks=True),
            unsubscribe,
        ],
        handoffs=[HUMAN_TRANSFER],
        menu=Menu(_ACTIONS, _steps),
    )


async def _steps(calls: Sequence[Call], task: Task) -> Plan:
    if any(call.name == "unsubscribe" for call in calls):
        return single_step("unsubscribe")
    is_ours = task.earlier and task.earlier[-1].name in ("take_contact", *(s.use for s in _ONCE_TAKEN))
    given: dict[str, Expression] = {
        "name": _name_in(task.request, str(calls[0].arguments.get("name") or "")),
        "amends": task.amends[:_REQUEST_CHARACTERS] if is_ours else "",
    }
    return Plan(
        (Step("E1", "take_contact", {key: each for key, each in given.items() if each}), *_ONCE_TAKEN)
    )


async def unsubscribe() -> Outcome:
    """Pass a wish to leave a list on to staff."""
    return Outcome(handoff=HUMAN_TRANSFER, note="they want to leave a mailing list")


class _LeadTools:
    def __init__(self, store: LeadStore, customers: Customers, shop_name: str, small_print: str) -> None:
        self._store, self._customers = store, customers
        self._shop_name, self._small_print = shop_name or "us", small_print

    async def take_contact(self, context: ToolContext, name: str = "", amends: str = "") -> Outcome:
        """Find out which e-mail address the shopper wants to leave."""
        said = context.question
        if not any(map(str.isalpha, EMAIL.sub("", f"{amends} {said}"))):
            return _nothing(_NO_REQUEST)
        customer = await self._customers.of(context)
        is_their_own = customer and customer.email and "@" not in said
        for question in (_WHICH_ADDRESS, _ONCE_MORE):
            if is_their_own or _address_in(said):
                break
            said = context.ask(question, [_RATHER_NOT])
            if said == _RATHER_NOT or "•" in said:
                break
            was_read = any(each.text == said for each in context.given)
            if "@" not in said and any(map(str.isalpha, said)) and not was_read:
                return read_again(_AGENT, replied(question, said)).model_copy(update={"value": _NO_CONTACT})
        if is_their_own or _address_in(said):
            return _value(Contact(typed=_address_in(said), at=_now(), name=name, amends=amends))
        return _nothing(_HIDDEN if "•" in said else "All right, I have saved nothing.")

    async def proposal(self, arguments: Arguments, context: ToolContext) -> Preview:
        contact = Contact.model_validate(arguments["contact"])
        lead = await self._lead(contact, context)
        named = {"Name": lead.name} if lead.name and not lead.customer else {}
        return Preview(
            f"Shall I pass this to our team, with {contact.shown}?", {"Request": lead.request} | named
        )

    async def save_lead(self, contact: Contact, context: ToolContext) -> Outcome:
        """Keep the shopper's address and request for staff."""
        await self._store.save(context.scope, await self._lead(contact, context))
        return _saved(contact)

    async def lead_saved(self, contact: Contact, context: ToolContext) -> Outcome | None:
        lead = await self._lead(contact, context)
        return _saved(contact) if await self._store.saved(context.scope, lead) else None

    async def ask_consent(self, contact: Contact) -> Outcome:
        """Word the question about marketing."""
        question = (
            f"Would you like marketing e-mails from {self._shop_name}, with news and offers, "
            f"sent to {contact.shown}? {self._small_print}"
        )
        return _value(ConsentSought(question=question.strip(), at=_now()))

    async def subscribe(self, contact: Contact, consent: ConsentSought, context: ToolContext) -> Outcome:
        """Sign the shopper up for marketing."""
        given = Consent(question=consent.question, reply=context.consent or _BUTTON, at=_now())
        await self._store.subscribe(context.scope, await self._lead(contact, context), given)
        return _SUBSCRIBED

    async def subscribed(
        self, contact: Contact, consent: ConsentSought, context: ToolContext
    ) -> Outcome | None:
        lead = await self._lead(contact, context)
        return _SUBSCRIBED if await self._store.subscribed(context.scope, lead) else None

    async def _lead(self, contact: Contact, context: ToolContext) -> Lead:
        customer = await self._customers.of(context)
        email = contact.typed or (customer.email.lower() if customer else "")
        if not email:
            raise ToolError("the customer is no longer signed in; ask for an address")
        owner = customer if customer and customer.email.lower() == email else None
        return Lead(
            id=hashlib.sha256(repr((context.run_id, context.question, email)).encode()).hexdigest()[:16],
            email=email,
            name=owner.name if owner else contact.name,
            customer=owner.id if owner else "",
            request=" ".join(f"{contact.amends} {context.question}".split())[:_REQUEST_CHARACTERS],
            at=contact.at,
        )


_SUBSCRIBED = Outcome(
    value="subscribed",
    reply=(
        Statement("I have signed you up."),
        Statement("If an e-mail asks you to confirm, it starts once you have."),
    ),
)


async def _question(arguments: Arguments, context: ToolContext) -> Preview:
    return Preview(ConsentSought.model_validate(arguments["consent"]).question)


def _address_in(text: str) -> str:
    """Only if there is just one. What a mask has left of an address is another address."""
    found = {each.lower() for word in text.split() if "•" not in word for each in EMAIL.findall(word)}
    return found.pop() if len(found) == 1 else ""


def _name_in(message: str, name: str) -> str:
    """As the message spells it, and only if it stands there as words of its own, outside any address."""
    if len(name) > _NAME_CHARACTERS or not any(map(str.isalpha, name)):
        return ""
    said = EMAIL.sub("\n", " ".join(message.split()))
    found = re.search(rf"(?<!\w){re.escape(' '.join(name.split()))}(?!\w)", said, re.IGNORECASE)
    return found[0] if found else ""


def _value(given: Record) -> Outcome:
    return Outcome(value=given.model_dump(mode="json", exclude_defaults=True))


def _saved(contact: Contact) -> Outcome:
    text = f"I have saved your request for our team, with {contact.shown}."
    return Outcome(value="saved", reply=(Statement(text),))


def _nothing(text: str) -> Outcome:
    return Outcome(value=_NO_CONTACT, reply=(Statement(text),))


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
