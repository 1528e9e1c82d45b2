"""The `human_transfer` agent."""

import re
from collections.abc import Sequence
from textwrap import shorten

from planhop.conversations.records import is_shopper, name_of
from planhop.core.evidence import Evidence
from planhop.core.plan import Plan, Ref, Step
from planhop.core.statements import Statement
from planhop.core.tool import Outcome, ToolContext
from planhop.memory.conversations import Conversations
from planhop.roles.team.agent import HUMAN_TRANSFER, Action, Agent, Call, Menu, Task
from planhop.shop.commerce import Customer
from planhop.shop.orders.addresses import EMAIL
from planhop.shop.orders.customers import Customers
from planhop.shop.settings import SupportSettings
from planhop.shop.support.inbox import Inbox, Line, Ticket, Transfer
from planhop.tools.function import tool

_HOW_TO_REACH = "I'll pass this to a colleague. Which e-mail address or phone number can they reach you at?"
_ONCE_MORE = "That doesn't look like a whole e-mail address or phone number. Could you give it again?"
_RATHER_NOT = "I'd rather not say"
_NONE_GIVEN = "none given"
_PHONE = re.compile(r"(?<![\w#])\+?\(?\d(?:[ ().-]{0,2}\d){6,14}(?!\w)")
_ACTION = Action(
    "talk_to_person",
    "They ask for a person, are angry that nobody helps, or want no more e-mails.",
    waits=True,
)
_TURNS_SENT = 200
_FINDINGS_SENT = 6


def human_transfer(
    inbox: Inbox, customers: Customers, conversations: Conversations, settings: SupportSettings
) -> Agent:
    tools = _TransferTools(inbox, customers, conversations, settings)

    async def at_once(task: Task) -> Call:
        return Call(_ACTION.name)

    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        why = task.reason if task.handed_by else ""
        ticket = Step("E2", "open_ticket", {"contact": Ref("E1"), "handed_by": why})
        return Plan((Step("E1", "find_contact", {}), ticket))

    return Agent(
        name=HUMAN_TRANSFER,
        purpose="reaching a person, also about damage or a disputed payment",
        tools=[
            tools.find_contact,
            tool(tools.open_ticket, writes=True, read_back=tools.ticket_opened, idempotent=True),
        ],
        preapproved=["open_ticket"],
        menu=Menu([_ACTION], steps, shortcut=at_once),
    )


class _TransferTools:
    def __init__(
        self, inbox: Inbox, customers: Customers, conversations: Conversations, settings: SupportSettings
    ) -> None:
        self._inbox, self._customers, self._conversations = inbox, customers, conversations
        self._settings = settings

    async def find_contact(self, context: ToolContext) -> Outcome:
        """Find out how staff can reach the customer."""
        # In a request, a bare run of digits is more likely an order's number.
        phone = _PHONE.search(context.question)
        contact = _contact_in(context.question, phones=bool(phone and not phone[0].isdigit()))
        if contact or await self._customers.of(context):
            return Outcome(value=contact or _NONE_GIVEN)
        if ticket := await self._inbox.open_for(context.scope, _conversation(context)):  # asked already
            return Outcome(value=ticket.contact or _NONE_GIVEN)
        reply = context.ask(_HOW_TO_REACH, [_RATHER_NOT])
        if not _contact_in(reply) and re.search(r"@|\d{3}", reply):
            reply = context.ask(_ONCE_MORE, [_RATHER_NOT])
        return Outcome(value=_contact_in(reply) or _NONE_GIVEN)

    async def open_ticket(self, contact: str, handed_by: str, context: ToolContext) -> Outcome:
        """Pass the conversation to staff."""
        customer = await self._customers.of(context)
        transfer = Transfer(
            conversation=_conversation(context),
            customer=customer.id if customer else "",
            contact=_contact_in(contact) or (customer.email if customer else ""),
            summary=_summary(context.question, handed_by, customer, context.given),
            transcript=await self._transcript(context),
        )
        return self._told(await self._inbox.file(context.scope, transfer, context.idempotency_key), context)

    async def ticket_opened(self, contact: str, handed_by: str, context: ToolContext) -> Outcome | None:
        ticket = await self._inbox.filed(context.scope, context.idempotency_key)
        return self._told(ticket, context) if ticket else None

    async def _transcript(self, context: ToolContext) -> tuple[Line, ...]:
        lines = []
        turns = await self._conversations.recent(context.scope, _conversation(context), _TURNS_SENT)
        for turn in (each for each in turns if each.run_id != context.run_id):
            lines += [
                Line(speaker="customer", text=turn.question),
                Line(speaker="assistant", text=turn.answer),
            ]
        return (*(line for line in lines if line.text), Line(speaker="customer", text=context.question))

    def _told(self, ticket: Ticket, context: ToolContext) -> Outcome:
        if ticket.unsent:
            done = f"I have saved this as ticket {ticket.id}, and will pass it on once our help desk answers."
        elif ticket.transfers > 1:
            done = f"I have added that to your ticket, {ticket.id}."
        else:
            done = f"I have passed this to our team as ticket {ticket.id}."
        promised = "" if ticket.unsent else self._settings.replies_within
        within = f" within {promised}" if promised else ""
        next_ = f"A colleague will get back to you at {ticket.contact}{within}."
        at_desk = self._settings.zendesk or self._settings.chatwoot
        if not ticket.contact and is_shopper(context.scope) and not at_desk:
            next_ = f"A colleague will answer you in this chat{within}."
        elif not ticket.contact:
            next_ = "They have no way to reach you, so please quote that number when you get in touch."
        return Outcome(value=ticket.id, subject=ticket.id, reply=(Statement(done), Statement(next_)))


def _conversation(context: ToolContext) -> str:
    return name_of(context.conversation, context.run_id)


def _contact_in(text: str, *, phones: bool = True) -> str:
    found = EMAIL.search(text) or (_PHONE.search(text) if phones else None)
    return found[0] if found else ""


def _summary(request: str, why: str, customer: Customer | None, found: Sequence[Evidence]) -> str:
    """Each part is one line, so that no customer's text can pass for another part."""
    who = " ".join(filter(None, [customer.name, f"({customer.id})"])) if customer else "not identified"
    quotes = (each.quote for each in found if each.quote.strip() not in ("", "null", why))  # null: no value
    findings = [*dict.fromkeys(quotes)][:_FINDINGS_SENT]
    parts = [("Asked", request), ("Reason", why), ("Customer", who)]
    parts += [("Found", finding) for finding in findings]
    return "\n".join(f"{label}: {shorten(text, 500, placeholder=' …')}" for label, text in parts if text)
