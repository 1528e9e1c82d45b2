"""Who a conversation is with. It is bound to one customer, by the site's token or by a check in code."""

import hashlib

from planhop.core.errors import InputError, NotAllowedError
from planhop.core.scope import Scope
from planhop.core.tool import ToolContext
from planhop.shop.commerce import Commerce, Customer
from planhop.shop.orders import tokens
from planhop.shop.orders.asking import ask
from planhop.shop.orders.bindings import Bindings, Focus
from planhop.shop.orders.codes import EMAIL, codes_in, same_postcode
from planhop.shop.orders.settings import OrderSettings
from planhop.shop.services import Services

_CODES_IN_A_TRY = 2
"""An order number and a postcode. More would let one message hold a list of guesses."""
_UNPROVED = "I can't open any orders without knowing whose they are. Please sign in, or ask for a person."
_LOCKED = (
    "That is too many tries, so I can't look up orders here for now. Please sign in, or ask for a person."
)


class Customers:
    def __init__(self, settings: OrderSettings, services: Services, commerce: Commerce) -> None:
        self._settings, self._brand, self._commerce = settings, services.brand, commerce
        self._bindings = Bindings(services.store, settings)

    async def known(self, scope: Scope, conversation: str | None) -> Customer | None:
        return await self._bound(scope, _of_conversation(conversation)) if conversation else None

    async def of(self, context: ToolContext) -> Customer | None:
        """As `known`, and also for a run that has no conversation."""
        return await self._bound(context.scope, _holder(context))

    async def identify(self, context: ToolContext) -> Customer:
        """Asks until the customer is known. Raises `NotAllowedError` when the tries run out."""
        if customer := await self.of(context):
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
        if not await self._bindings.bind(context.scope, _holder(context), customer.id):
            raise NotAllowedError("This conversation belongs to another customer. Please start a new one.")
        named = [order.number for code in codes if (order := await self._commerce.order(customer.id, code))]
        await self.set_focus(context, Focus(orders=tuple(named)))
        return customer

    async def focus(self, context: ToolContext) -> Focus:
        return await self._bindings.focus(context.scope, _holder(context))

    async def set_focus(self, context: ToolContext, focus: Focus) -> None:
        await self._bindings.set_focus(context.scope, _holder(context), focus)

    def token_for(self, customer_id: str, seconds: int = 3600) -> str:
        return tokens.signed(self._settings.token_secret_env, self._brand, customer_id, seconds)

    def customer_in(self, token: str) -> str:
        """The id of the customer that a token vouches for. Raises `InputError` for any other text."""
        return tokens.verified(self._settings.token_secret_env, self._brand, token)

    async def sign_in(self, scope: Scope, conversation: str, token: str) -> None:
        customer_id = self.customer_in(token)
        if not conversation:
            raise InputError("only a conversation can be signed in; give it an id")
        if scope.brand != self._brand or await self._commerce.customer(customer_id) is None:
            raise InputError("the customer token names nobody in this shop; sign in again")
        if not await self._bindings.bind(scope, _of_conversation(conversation), customer_id):
            raise InputError("this conversation belongs to another customer; start a new one")

    async def _bound(self, scope: Scope, holder: str) -> Customer | None:
        customer_id = await self._bindings.customer_of(scope, holder) if scope.brand == self._brand else None
        return await self._commerce.customer(customer_id) if customer_id else None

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
        said = [ask(context, f"Those details don't match an order. For try {number}, please give {wanted}.")]
    elif not EMAIL.search(context.question):
        said.insert(0, ask(context, f"To find your order, please give me {wanted}."))
    again = f" (try {number})" if number > 1 else ""
    if not any(map(EMAIL.search, said)):
        said.insert(0, ask(context, f"Which e-mail address did you order with{again}?"))
    email = EMAIL.search("\n".join(said))
    if email and not any(map(codes_in, said)):
        said.insert(0, ask(context, f"And what is {proof}{again}?"))
    codes = list(dict.fromkeys(code for text in said for code in codes_in(text)))
    if not (email and codes):
        raise NotAllowedError(_UNPROVED)
    return email[0], codes[:_CODES_IN_A_TRY]
