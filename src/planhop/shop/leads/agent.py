"""The `lead_generation` agent. A lead is confirmed as any write is, and marketing takes a yes of its own."""

import hashlib
import re
from dataclasses import replace
from datetime import UTC, datetime

from planhop.core.errors import NotAllowedError, ToolError
from planhop.core.plan import Condition, Plan, Ref, Step
from planhop.core.record import Record
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Preview, ToolContext
from planhop.roles.team.agent import HUMAN_TRANSFER, Agent, Task
from planhop.shop.leads.consent import Consent
from planhop.shop.leads.store import Lead, LeadStore
from planhop.shop.orders.codes import EMAIL
from planhop.shop.orders.customers import Customers
from planhop.tools.function import tool

_WHICH_ADDRESS = "Gladly. Which e-mail address should we use?"
_ONCE_MORE = "I need one whole e-mail address for that. Could you give it again?"
_RATHER_NOT = "I'd rather not say"
_HIDDEN = "This chat hides what you typed, so I can't take it here. Please sign in, and ask me again."
_NO_REQUEST = "I have saved nothing. What would you like me to do with that address?"
_NO_YES = "I have not signed you up for marketing, as that takes a plain yes."
_ON_ACCOUNT = "the address on your account"
_DECLINES = re.compile(r"\b(?:no|not|nope|don.?t|never ?mind|forget|cancel|stop|skip|later)\b", re.IGNORECASE)
_WANTS_OUT = re.compile(
    r"\b(?:unsub\w*|opt(?:ing)?[ -]out|(?:take|get) me off|remove (?:me|my)|no more e-?mails"
    r"|(?:stop|don.?t|do not) (?:e-?mail|send|contact|subscrib|sign)\w*)\b",
    re.IGNORECASE,
)
_NAME = re.compile(
    r"\b(?i:my name is|my name['’]s) ([^\W\d_][\w'’-]{0,30}(?: [A-ZÀ-Þ][\w'’-]{1,30}){0,2})(?![\w@])"
)
_REQUEST_CHARACTERS = 1000

_CONTACT, _CONSENT = Ref("E1"), Ref("E3")
_PLAN = Plan(
    (
        Step("E1", "take_contact", {}),
        Step("E2", "save_lead", {"contact": _CONTACT}, when=Condition(Ref("E1", ("at",)))),
        Step("E3", "ask_consent", {"contact": _CONTACT}, when=Condition(Ref("E2"))),
        Step(
            "E4", "subscribe", {"contact": _CONTACT, "consent": _CONSENT}, when=Condition(Ref("E3", ("at",)))
        ),
    )
)


class Contact(Record):
    """What goes through the journal. A customer's own address stays out, as a mask would spoil it there."""

    typed: str
    """Empty for the address of the signed-in customer."""
    at: datetime


def lead_generation(store: LeadStore, customers: Customers, shop_name: str, small_print: str) -> Agent:
    clerk = _Clerk(store, customers, shop_name, small_print)

    async def plan(task: Task) -> Plan:
        return _PLAN

    return Agent(
        name="lead_generation",
        purpose="our newsletter, and leaving your details for our team",
        tools=[
            clerk.take_contact,
            replace(tool(clerk.save_lead, writes=True, read_back=clerk.lead_saved), preview=clerk.proposal),
            clerk.ask_consent,
            tool(clerk.subscribe, writes=True, read_back=clerk.subscribed),
        ],
        handoffs=[HUMAN_TRANSFER],
        preapproved=["subscribe"],  # it takes only the yes that ask_consent heard
        plan=plan,
    )


class _Clerk:
    def __init__(self, store: LeadStore, customers: Customers, shop_name: str, small_print: str) -> None:
        self._store, self._customers = store, customers
        self._shop_name, self._small_print = shop_name or "us", small_print

    async def take_contact(self, context: ToolContext) -> Outcome:
        """Find out which e-mail address the shopper wants to leave."""
        said = context.question
        if _WANTS_OUT.search(said):
            return Outcome(handoff=HUMAN_TRANSFER, note="they want to leave a list, not to join one")
        if not any(map(str.isalpha, EMAIL.sub("", said))):
            return _nothing(_NO_REQUEST)
        customer = await self._customers.of(context)
        if customer and customer.email and not EMAIL.search(said):
            return _taken(Contact(typed="", at=_now()))
        for question in (_WHICH_ADDRESS, _ONCE_MORE):
            if _address_in(said):
                break
            said = context.ask(question, [_RATHER_NOT])
            if "•" in said or (_DECLINES.search(said) and "@" not in said):
                break
        if address := _address_in(said):
            return _taken(Contact(typed=address, at=_now()))
        return _nothing(_HIDDEN if "•" in said else "All right, I have saved nothing.")

    async def proposal(self, arguments: Arguments, context: ToolContext) -> Preview:
        contact = Contact.model_validate(arguments["contact"])
        details = {"Request": (await self._lead(contact, context)).request}
        return Preview(f"Shall I pass this to our team, with {contact.typed or _ON_ACCOUNT}?", details)

    async def save_lead(self, contact: Contact, context: ToolContext) -> Outcome:
        """Keep the shopper's address and request for staff."""
        await self._store.save(context.scope, await self._lead(contact, context))
        return _saved(contact)

    async def lead_saved(self, contact: Contact, context: ToolContext) -> Outcome | None:
        return (
            _saved(contact)
            if await self._store.saved(context.scope, await self._lead(contact, context))
            else None
        )

    async def ask_consent(self, contact: Contact, context: ToolContext) -> Outcome:
        """Ask whether the shopper wants marketing."""
        question = (
            f"Would you like marketing e-mails from {self._shop_name}, with news and offers, "
            f"sent to {contact.typed or _ON_ACCOUNT}? {self._small_print}"
        ).strip()
        reply = context.ask(question, ["Yes", "No"])
        if reply != "Yes":
            return _nothing(f"All right. {_NO_YES}")
        heard = _taken(Consent(question=question, reply=reply, at=_now()))
        return heard.model_copy(update={"note": _consent_note(contact)})

    async def subscribe(self, contact: Contact, consent: Consent, context: ToolContext) -> Outcome:
        """Sign the shopper up for marketing."""
        heard = (each for each in context.inputs.get("consent", ()) if each.note == _consent_note(contact))
        if not any(each.value == consent.model_dump(mode="json") for each in heard):
            raise NotAllowedError(_NO_YES)
        await self._store.subscribe(context.scope, await self._lead(contact, context), consent)
        return _SUBSCRIBED

    async def subscribed(self, contact: Contact, consent: Consent, context: ToolContext) -> Outcome | None:
        return (
            _SUBSCRIBED
            if await self._store.subscribed(context.scope, await self._lead(contact, context))
            else None
        )

    async def _lead(self, contact: Contact, context: ToolContext) -> Lead:
        customer = await self._customers.of(context)
        email = contact.typed or (customer.email.lower() if customer else "")
        if not email:
            raise ToolError("the customer is no longer signed in; ask for an address")
        owner = customer if customer and customer.email.lower() == email else None
        named = _NAME.search(context.question)
        return Lead(
            id=hashlib.sha256(repr((context.run_id, context.question, email)).encode()).hexdigest()[:16],
            email=email,
            name=owner.name if owner else named[1] if named else "",
            customer=owner.id if owner else "",
            request=" ".join(context.question.split())[:_REQUEST_CHARACTERS],
            at=contact.at,
        )


_SUBSCRIBED = Outcome(
    value="subscribed",
    reply=(
        Statement("I have signed you up."),
        Statement("If an e-mail asks you to confirm, it starts once you have."),
    ),
)


def _address_in(text: str) -> str:
    """Only if there is just one. What a mask has left of an address is another address."""
    found = {each.lower() for word in text.split() if "•" not in word for each in EMAIL.findall(word)}
    return found.pop() if len(found) == 1 else ""


def _taken(given: Contact | Consent) -> Outcome:
    """With words of its own, or a model would be asked for some if the write after it failed."""
    return Outcome(value=given.model_dump(mode="json"), reply=(Statement("Thank you."),))


def _consent_note(contact: Contact) -> str:
    """A plan can make up a value, but not a step's note. This ties a yes to the address that it was for."""
    return f"consent for {contact.typed or _ON_ACCOUNT}"


def _saved(contact: Contact) -> Outcome:
    text = f"I have saved your request for our team, with {contact.typed or _ON_ACCOUNT}."
    return Outcome(value="saved", reply=(Statement(text),))


def _nothing(text: str) -> Outcome:
    """Without a time, so that the write after it is skipped."""
    return Outcome(value={"at": None}, reply=(Statement(text),))


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
