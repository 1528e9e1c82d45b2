"""From the terms that the help pages state to settings of `[shop.orders]`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from planhop.core.text import stem, words
from planhop.shop.commerce import Product
from planhop.shop.countries import country_name
from planhop.shop.setup.policy import Term
from planhop.shop.wording import listed


class Rule(NamedTuple):
    term: Term
    setting: str
    value: Any
    """For `return_rules`, one rule."""
    doubt: str = ""
    """Why it is left to the owner to write."""

    def __str__(self) -> str:
        return meaning(self.term)


def meaning(term: Term) -> str:
    if isinstance(term.value, tuple):
        return f"shipping to {listed(map(country_name, term.value))}"
    said = {
        "return_days": f"returns within {term.value} days",
        "return_fee": f"a return fee of {term.value}",
        "return_percent": f"a return fee of {term.value}%",
        "refund_takes": f"refunds in {term.value}",
        "final_sale": "no returns",
        "store_credit": "refunds as store credit",
    }[term.kind]
    return f"{said}, for {term.only}" if term.only else said


def rules_from(terms: Sequence[Term], products: Sequence[Product]) -> list[Rule]:
    rules = [_rule(term, products) for term in terms]
    windows = [
        rule for rule in rules if rule.term.kind == "return_days" and (rule.doubt or not rule.term.only)
    ]
    if len(windows) == 1:  # with no other window for the rest, "unused items" is a condition, not a kind
        sole = Rule(windows[0].term, "return_days", windows[0].term.value)
        rules = [sole if rule is windows[0] else rule for rule in rules]
    general = [rule.term.kind for rule in rules if not rule.term.only]
    return [
        rule._replace(doubt="the pages differ on it")
        if not rule.term.only and general.count(rule.term.kind) > 1
        else rule
        for rule in rules
    ]


def _rule(term: Term, products: Sequence[Product]) -> Rule:
    # Each kind's own setting, and its field in one of `return_rules`.
    setting, field, value = {
        "return_days": ("return_days", "days", term.value),
        "return_fee": ("return_fee", "fee", term.value),
        "return_percent": ("", "fee_percent", term.value),
        "refund_takes": ("refund_takes", "", term.value),
        "final_sale": ("", "final_sale", True),
        "store_credit": ("refund_to", "refund_to", ["store_credit"]),
        "ships_to": ("ships_to", "", term.value),
    }[term.kind]
    if not term.only and term.kind != "final_sale":
        return Rule(term, setting, value) if setting else Rule(term, "return_rules", {field: value})
    if not field:
        return Rule(term, setting, value, "the setting would hold for every order")
    kinds = {
        "categories": _named(term, (name for each in products for path in each.categories for name in path)),
        "tags": _named(term, (tag for each in products for tag in each.attributes.get("tags", ()))),
    }
    if items := {key: names for key, names in kinds.items() if names}:
        return Rule(term, "return_rules", {**items, field: value})
    return Rule(term, "return_rules", {"tags": ["TAG"], field: value}, "it names no category or tag of yours")


def _named(term: Term, names: Iterable[str]) -> list[str]:
    """Only a whole match counts: a rule for "opened teas" is none for all teas."""
    only = _stems(term.only)
    is_said = only and only <= _stems(str(term.source))
    return sorted({name for name in set(names) if is_said and _stems(name) == only})


def _stems(text: str) -> set[str]:
    return set(map(stem, words(text)))
