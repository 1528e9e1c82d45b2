"""Who a conversation is with. Two facts show an order's status. All else takes a token or a one-time code."""

import hashlib
import hmac
import logging
import re
import time
from collections.abc import Sequence

from planhop.core.errors import InputError, NotAllowedError, PlanhopError, SettingsError
from planhop.core.scope import Scope
from planhop.core.tool import ToolContext
from planhop.http.secrets import read_secret
from planhop.shop.commerce import Commerce, Customer, Order
from planhop.shop.orders.addresses import EMAIL, codes_in, same_postcode
from planhop.shop.orders.bindings import Bindings, Passcodes
from planhop.shop.orders.mail import Mail
from planhop.shop.services import Services
from planhop.shop.settings.orders import OrderSettings

_CODES_IN_A_TRY = 2
"""An order number and a postcode. More would let one message hold a list of guesses."""
_UNPROVED = "I can't open any orders without knowing whose they are. Please sign in, or ask for a person."
SIGN_IN = "For that I need to be sure that it is you. Please sign in, or ask for a person."
_NOT_SENT = "I could not send you a code. Please sign in, or ask for a person."
_NO_MORE_CODES = "I can't send any more codes to that address for now. Please sign in, or ask for a person."
_CODE_IS_VOID = "That code is no longer good, so I have changed nothing. Ask me again for a new one."
_LOCKED = (
    "That is too many tries, so I can't look up orders here for now. Please sign in, or ask for a person."
)

SHORTEST_SECRET = 16
_TOKEN = re.compile(r"v1\.([0-9]{1,12})\.([0-9a-f]{64})\.(.{1,500})")


class Customers:
    def __init__(
        self, settings: OrderSettings, services: Services, commerce: Commerce, shop_name: str = ""
    ) -> None:
        self._settings, self._brand, self._commerce = settings, services.brand, commerce
        self._bindings = Bindings(services.store, settings)
        self._passcodes = Passcodes(services.store, settings)
        self._shop_name = " ".join(shop_name.split()) or "our shop"
        self.mail = Mail(settings.mail) if settings.mail else None

    async def known(self, scope: Scope, conversation: str | None) -> Customer | None:
        """Only one who has been verified, by the site's token or by a one-time code."""
        return await self._bound(scope, _of_conversation(conversation)) if conversation else None

    async def of(self, context: ToolContext) -> Customer | None:
        """As `known`, and also for a run that has no conversation."""
        return await self._bound(context.scope, _holder(context))

    async def past_orders(self, context: ToolContext) -> Sequence[Order]:
        customer = await self.known(context.scope, context.conversation)
        return await self._commerce.orders(customer.id) if customer else ()

    async def verify(self, context: ToolContext) -> Customer:
        """For addresses, payment details and every change. Asks for proof, or raises `NotAllowedError`."""
        if customer := await self.of(context):
            return customer
        if self.mail is None:
            raise NotAllowedError(SIGN_IN)
        # The facts come first, so that a stranger can't have mail sent to just any address.
        await self._send_code(context, await self.claimed(context), self.mail)
        question = "To be sure that it is you, I have e-mailed you a code. What is it?"
        for number in range(2, self._settings.code_tries + 2):
            context.ask(question)  # had the reply held the code, `screen` would have verified them by now
            if not await self._passcodes.is_awaited(context.scope, _holder(context)):
                break
            question = f"That is not the code. For try {number}, please give the six digits in the e-mail."
        raise NotAllowedError(_CODE_IS_VOID)

    async def screen(self, message: str, context: ToolContext) -> str:
        """Redeems a one-time code and takes it out, before the message is stored or shown to a model."""
        if self.mail is None:
            return message
        return await self._passcodes.redeem(context.scope, _holder(context), message)

    async def claimed(self, context: ToolContext) -> Customer:
        """Whom two facts point to. Nothing of theirs may be shown but an `OrderStatus`.

        Asks until the facts match, and raises `NotAllowedError` when the tries run out.
        """
        if customer := await self._bound(context.scope, _holder(context), by_facts_too=True):
            return customer
        if not self._settings.tries:
            raise NotAllowedError("Please sign in, and then I can look at your orders.")
        listed = "list_orders" in self._commerce.abilities  # or else its postcodes may be out of reach
        proof = "the order number or your postcode" if listed else "the order number"
        number = 0
        while customer is None:
            number += 1
            email, codes = _claim(context, number, proof)
            customer = await self._tried(context, number, email, codes)
        if not await self._bindings.bind(context.scope, _holder(context), customer.id, "facts"):
            raise NotAllowedError("This conversation belongs to another customer. Please start a new one.")
        named = [order.number for code in codes if (order := await self._commerce.order(customer.id, code))]
        await self.set_focus(context, named)
        return customer

    async def focus(self, context: ToolContext) -> list[str]:
        return await self._bindings.focus(context.scope, _holder(context))

    async def set_focus(self, context: ToolContext, orders: list[str]) -> None:
        await self._bindings.set_focus(context.scope, _holder(context), orders)

    def token_for(self, customer_id: str, seconds: int = 3600) -> str:
        return signed_token(self._settings.token_secret_env, self._brand, customer_id, seconds)

    def customer_in(self, token: str) -> str:
        """The id of the customer that a token vouches for. Raises `InputError` for any other text."""
        return _customer_of(self._settings.token_secret_env, self._brand, token)

    async def sign_in(self, scope: Scope, conversation: str, token: str) -> None:
        customer_id = self.customer_in(token)
        if not conversation:
            raise InputError("only a conversation can be signed in; give it an id")
        if scope.brand != self._brand or await self._commerce.customer(customer_id) is None:
            raise InputError("the customer token names nobody in this shop; sign in again")
        if not await self._bindings.bind(scope, _of_conversation(conversation), customer_id, "token"):
            raise InputError("this conversation belongs to another customer; start a new one")

    async def _bound(self, scope: Scope, holder: str, *, by_facts_too: bool = False) -> Customer | None:
        binding = await self._bindings.of(scope, holder) if scope.brand == self._brand else None
        if binding is None or (binding.proof == "facts" and not by_facts_too):
            return None
        return await self._commerce.customer(binding.customer_id)

    async def _send_code(self, context: ToolContext, customer: Customer, mail: Mail) -> None:
        """Once for a step, though its tool is called afresh on each reply."""
        scope, holder, name = context.scope, _holder(context), f"{context.run_id}/{context.step}"
        if await self._passcodes.was_issued(scope, name):
            return
        if (code := await self._passcodes.issue(scope, holder, name, customer.email)) is None:
            raise NotAllowedError(_NO_MORE_CODES)
        text = (
            f"Your code is {code}\n\n"
            f"Type it into your chat with {self._shop_name} within {self._settings.code_minutes:g} minutes.\n"
            "It lets that chat see and change your orders, so give it to nobody else.\n"
            "If you did not ask for it, you need do nothing.\n"
        )
        try:
            await mail.send(customer.email, f"Your code for {self._shop_name}", text)
        except PlanhopError as error:
            logging.getLogger(__name__).warning("a one-time code was not sent: %s", error)
            await self._passcodes.revoke(scope, holder)
            raise NotAllowedError(_NOT_SENT) from None

    async def _tried(
        self, context: ToolContext, number: int, email: str, codes: list[str]
    ) -> Customer | None:
        """A tool is called afresh on each reply, so a try has a name by which it counts once."""
        scope, holder = context.scope, _holder(context)
        try_id = hashlib.sha256(
            repr((context.run_id, context.step, number, email, codes)).encode()
        ).hexdigest()
        standing = await self._bindings.begin_try(scope, holder, try_id, email)
        if standing == "granted":
            try:
                customer = await self._proved(email, codes)
            except Exception:
                await self._bindings.forgive(scope, try_id)  # the platform's fault, not the customer's
                raise
            if customer:
                await self._bindings.forgive(scope, try_id)
                return customer
            standing = await self._bindings.begin_try(scope, holder, try_id, email)  # was that the last?
        if standing == "locked":
            raise NotAllowedError(_LOCKED)
        return None

    async def _proved(self, email: str, codes: list[str]) -> Customer | None:
        if (customer := await self._commerce.customer_with(email)) is None:
            return None
        addresses = [customer.address, *(order.address for order in await self._commerce.orders(customer.id))]
        for code in codes:
            if any(address and same_postcode(address.postcode, code) for address in addresses):
                return customer
            if await self._commerce.order(customer.id, code):
                return customer
        return None


def _of_conversation(conversation: str) -> str:
    return f"conversation:{conversation}"


def _holder(context: ToolContext) -> str:
    return _of_conversation(context.conversation) if context.conversation else f"run:{context.run_id}"


def _claim(context: ToolContext, number: int, proof: str) -> tuple[str, list[str]]:
    """An e-mail address and the codes that are to prove it. The request itself may hold the first try."""
    wanted = f"the e-mail address on your order, and {proof}"
    said = [context.question] if number == 1 else []
    if number > 1:
        said = [context.ask(f"Those details don't match an order. For try {number}, please give {wanted}.")]
    elif not EMAIL.search(context.question):
        said.insert(0, context.ask(f"To find your order, please give me {wanted}."))
    again = f" (try {number})" if number > 1 else ""
    if not any(map(EMAIL.search, said)):
        said.insert(0, context.ask(f"Which e-mail address did you order with{again}?"))
    email = EMAIL.search("\n".join(said))
    if email and not any(map(codes_in, said)):
        said.insert(0, context.ask(f"And what is {proof}{again}?"))
    codes = list(dict.fromkeys(code for text in said for code in codes_in(text)))
    if not (email and codes):
        raise NotAllowedError(_UNPROVED)
    return email[0], codes[:_CODES_IN_A_TRY]


def signed_token(variable: str, brand: str, customer_id: str, seconds: int) -> str:
    expiry = str(int(time.time()) + seconds)
    return f"v1.{expiry}.{_signature(variable, brand, expiry, customer_id)}.{customer_id}"


def _customer_of(variable: str, brand: str, token: str) -> str:
    """The customer's id."""
    parts = _TOKEN.fullmatch(token) if token.isprintable() else None
    if not parts or not hmac.compare_digest(parts[2], _signature(variable, brand, parts[1], parts[3])):
        raise InputError("the customer token is not valid for this shop; sign in again")
    if int(parts[1]) <= time.time():
        raise InputError("the customer token has expired; sign in again")
    return parts[3]


def _signature(variable: str, brand: str, expiry: str, customer_id: str) -> str:
    if len(secret := read_secret(variable)) < SHORTEST_SECRET:
        raise SettingsError(
            f"{variable} is easy to guess; set it to {SHORTEST_SECRET} or more random characters"
        )
    return hmac.new(secret.encode(), f"v1\n{brand}\n{expiry}\n{customer_id}".encode(), "sha256").hexdigest()
