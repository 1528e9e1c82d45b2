"""Allergies are kept as facts. Code rules them out of what it suggests, and warns of them elsewhere."""

import re
from collections.abc import Iterable, Sequence

from planhop.core.scope import Scope
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.facts import Facts
from planhop.roles.team.agent import TEXTS
from planhop.shop.catalogue.actions import NOTE
from planhop.shop.catalogue.filters import Filter, Having, Mentioning
from planhop.shop.catalogue.lexicon import CONTENTS, found_in, key_words
from planhop.shop.catalogue.listings import CONTENT, Listing
from planhop.shop.catalogue.presentation import said, source
from planhop.shop.inputs import texts
from planhop.shop.wording import listed

_SUBJECT, _TEXT = "allergy ", "I am allergic to "
_SHORT_TERM = re.compile(r"(?!.*\d{3})(?=.*[^\W\d_])(?=.{1,40}$)\w+(?:[ '’-]\w+){0,3}")


async def allergies_of(facts: Facts, scope: Scope) -> list[str]:
    own = (each for each in await facts.list(scope) if each.subject.startswith(_SUBJECT))
    things = (
        each.text.removeprefix(_TEXT) if each.text.startswith(_TEXT) else each.subject.removeprefix(_SUBJECT)
        for each in own
    )
    return [each for each in things if key_words(each)]


def noting_tool(facts: Facts) -> Tool:
    async def note(arguments: Arguments, context: ToolContext) -> Outcome:
        things = [
            each for each in texts(arguments, "things") if _SHORT_TERM.fullmatch(each) and key_words(each)
        ]
        for thing in things:
            await facts.remember(context.scope, _TEXT + thing, context.run_id, subject=_SUBJECT + thing)
        if not things:
            return said(Statement("I have noted no allergy. Please name the material or ingredient."))
        return said(
            Statement(f"I have noted your allergy to {listed(things)}, and will leave out what has it."),
            Statement("I go by the product details, so do check the label."),
        )

    return Tool(NOTE, "Remembers allergies.", {"type": "object", "properties": {"things": TEXTS}}, note)


def avoiding(things: Iterable[str]) -> list[Filter]:
    """Each under its own name, and by its family: nuts rule out almond."""
    filters: list[Filter] = []
    for thing in things:
        filters += [Mentioning((thing,), negated=True)]
        filters += [Having(CONTENT, (each,), negated=True) for each in found_in(thing, CONTENTS)]
    return filters


def allergy_warnings(listings: Iterable[Listing], allergies: Sequence[str]) -> list[Statement]:
    told = []
    for listing in listings:
        has = [a for a in allergies if not all(f.holds(o) for f in avoiding([a]) for o in listing.offers)]
        if has:
            text = f"Take care: you are allergic to {listed(has)}, which the {listing.title} may have."
            told.append(Statement(text, (source(listing),), "paragraph"))
    return told
