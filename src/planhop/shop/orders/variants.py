"""Which variant of a product an item is to be swapped for."""

from collections.abc import Mapping, Sequence

from planhop.core.errors import NotAllowedError
from planhop.core.text import words
from planhop.core.tool import ToolContext
from planhop.shop.catalogue.lexicon import size_name
from planhop.shop.commerce import OrderLine
from planhop.shop.orders.asking import pick
from planhop.shop.orders.money import priced
from planhop.shop.orders.wording import described, options_of
from planhop.shop.products import Product, Variant


def replacement(line: OrderLine, product: Product | None, to: Sequence[str], context: ToolContext) -> Variant:
    """`to` is a variant's id, or the options that are to change. No other option changes unasked."""
    if product is None:
        raise NotAllowedError(f"The {line.title} is no longer sold, so it can't be swapped.")
    by_id = next((each for each in product.variants if each.id in to), None)
    named = [_option(text, product) for text in to]
    wanted = by_id.options if by_id else dict(filter(None, named))
    asked = {**line.options, **wanted}
    others = [each for each in product.variants if each.in_stock and each.id != line.variant_id]
    if not others:
        raise NotAllowedError(f"No other option of the {line.title} is in stock.")
    fitting = [each for each in others if each == by_id or (not by_id and each.options == asked)]
    if fitting and (by_id or all(named)):
        return fitting[0]
    question = f"Which would you like in place of the {described(line)}?"
    if asked != line.options and not fitting:
        question = f"The {described(line.model_copy(update={'options': asked}))} is not available. {question}"
    others.sort(key=lambda each: (_differences(wanted, each), _differences(line.options, each)))
    options = {f"{options_of(each)} for {priced(each.price, product.currency)}": each for each in others}
    return pick(context, question, options)


def _option(text: str, product: Product) -> tuple[str, str] | None:
    """For "Blue", "size: L" or "large". `None` unless it is one option's value."""
    known = {pair for variant in product.variants for pair in variant.options.items()}
    said = words(text)
    exact = [(name, value) for name, value in known if said in (words(value), words(f"{name} {value}"))]
    found = exact or [(name, value) for name, value in known if size_name(value) == size_name(text)]
    return found[0] if len(found) == 1 else None


def _differences(options: Mapping[str, str], variant: Variant) -> int:
    return len(options.items() - variant.options.items())
