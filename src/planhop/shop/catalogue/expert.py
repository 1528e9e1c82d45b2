"""product_expert: comparisons, recommendations, ingredients, materials and care, from the products' data."""

import re
from collections.abc import Sequence
from dataclasses import replace

from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.shop.catalogue import details
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.comparison import summary_of, table_of
from planhop.shop.catalogue.filters import Having, wanted
from planhop.shop.catalogue.lexicon import word_set
from planhop.shop.catalogue.listings import CLAIM, CONTENT, KIND, Listing
from planhop.shop.catalogue.mentions import mentions_in, referred_to
from planhop.shop.catalogue.mixing import Rule, applied_in, can_they_mix
from planhop.shop.catalogue.pairing import split_companion
from planhop.shop.catalogue.search import Search
from planhop.shop.catalogue.shelf import SKIN_TYPE
from planhop.shop.catalogue.showing import cards, listed, said, source
from planhop.shop.catalogue.subjects import MOST_SUBJECTS, Subjects, chosen, subjects_of
from planhop.shop.catalogue.traits import Reading
from planhop.shop.catalogue.visit import Visit

EVIDENCE_CHARACTERS = 6000
"""About 1,500 tokens, which leaves the writer's prompt well within 3,000."""

_COMPARE = re.compile(
    r"\b(?:compar\w+|versus|vs|differen(?:ce|ces|t from)|differ|side by side|\w+er than (?:the|my))\b"
    r"|\bwhich (?:one |of \w+ (?:\w+ )?)?(?:is|are|has) (?:the )?(?:\w+(?:er|est)|more|most|best)\b"
    r"|\b(?:\w+er|best)\b.*\bthe\b.*\bor the\b"
)
_MIX = re.compile(
    r"\b(?:together|mix\w*|combin\w+|layer\w*|clash\w*|same (?:time|night|day|routine)|compatible)\b"
    r"|\b(?:use|using|apply|safe|avoid|go|ok|okay|pair)\b.*\b(?:with|after|before|alongside|on top of)\b"
    r"|\bcan i use\b.*\band\b"
)
_AND_WITH = re.compile(r"(?i)^\W*(?:and|what about|how about) with\b")
_RECOMMEND = re.compile(
    r"\b(?:recommend\w*|suggest\w*|best|should i (?:get|buy|wear|use)|similar|alternatives?"
    r"|what(?:'s| is) good)\b"
)
_WHICH_ONES = re.compile(
    r"^\W*(?:(?:which|what) (?!is|are|was|does|do\b|'s|materials?"
    r"|fabrics?|ingredients?|colou?rs?|sizes?|temp)\w|do you (?:have|sell)|any\b)"
)
_OVERVIEW = re.compile(r"\b(?:tell me|more about|describe|details)\b")
_YES_OR_NO = re.compile(r"^\W*(?:is|are|does|can i|will|how (?!much|about|many)|what(?:'s| is| are) in)\b")
_COMPARING = word_set("compare comparison versus vs difference differences different between better side two")
_ANSWERS = 0.0
"""The reranker's logit above which a sentence is taken to answer the question."""


def is_for_the_expert(visit: Visit) -> bool:
    """Whether it asks about certain products, and not for some."""
    request = visit.request.lower()
    named = any(each.by_name for each in mentions_in(visit.request, visit.shelf))
    if _COMPARE.search(request) and "cheaper than" not in request:
        return True
    if _is_about_mixing(visit) or ("ingredients" in visit.shelf.attributes and _AND_WITH.search(request)):
        return True
    if not (named or referred_to(request, visit.shown) or re.search(r"\b(?:the|my)\b", request)):
        return False
    asks = re.search(r"^\W*(?:how|what|can|is|are|does|do i)\b(?! (?:(?:do )?you|there|about))", request)
    deep = details.CARE_ASKED.search(request) or details.CONTENT_ASKED.search(request)
    about_stock = details.STOCK_ASKED.search(request) or re.search(r"\bin (?:an? )?\w+\W*$", request)
    certain = named or referred_to(request, visit.shown) or re.match(r"\W*(?:does|is|are) the\b", request)
    return bool(
        (asks and deep)
        or (certain and (_OVERVIEW.search(request) or (_YES_OR_NO.search(request) and not about_stock)))
    )


def _is_about_mixing(visit: Visit) -> bool:
    return "ingredients" in visit.shelf.attributes and bool(_MIX.search(visit.request.lower()))


class Expert:
    def __init__(self, catalogue: Catalogue, search: Search, rules: Sequence[Rule]) -> None:
        self._catalogue, self._search, self._rules = catalogue, search, rules

    async def __call__(self, visit: Visit) -> Outcome:
        if self._rules and visit.earlier and visit.shelf.offers_in(visit.earlier[0]):
            visit = replace(visit, request=_AND_WITH.sub("can I use it with", visit.request))
        request = visit.request.lower()
        if _is_about_mixing(visit) and (outcome := self._mixing(visit)):
            return outcome
        comparing = bool(_COMPARE.search(request))
        if not comparing and _wants_products(visit):
            return await self._search(visit, best_first=bool(_RECOMMEND.search(request)))
        subjects = subjects_of(visit, several=comparing)
        unsold = [
            k for k in wanted(Reading(subjects.rest, visit.shelf).filters, KIND) if k not in visit.shelf.kinds
        ]
        if unsold and (not subjects.listings or (comparing and len(subjects.listings) == 1)):
            return said(Statement(f"I can't find any {listed(unsold, 'or')} in this shop."), found=False)
        listings = subjects.listings or _by_material(visit) or chosen("Which product do you mean?", (), visit)
        if not listings:
            return said(Statement("I can't find that product in this shop."), found=False)
        if comparing and len(listings) == 1:
            listings = [
                *dict.fromkeys(
                    [*listings, *chosen(f"What shall I compare the {listings[0].title} with?", (), visit)]
                )
            ]
        if comparing and len(listings) > 1:
            return self._comparison(listings, subjects, visit)
        return await self._details(listings, subjects, visit)

    def _mixing(self, visit: Visit) -> Outcome | None:
        bare = applied_in(visit.request, (), self._rules, visit.shelf)
        names_products = any(mentions_in(visit.request, visit.shelf)) or referred_to(
            visit.request, visit.shown
        )
        listings = subjects_of(visit, several=True).listings if names_products or not bare else []
        applied = applied_in(visit.request, listings, self._rules, visit.shelf)
        about_skin = len(applied) == 1 and "skin" in visit.request.lower()  # "can I use it with dry skin?"
        return can_they_mix(applied, self._rules) if applied and not about_skin else None

    def _comparison(self, listings: list[Listing], subjects: Subjects, visit: Visit) -> Outcome:
        reading = Reading(subjects.rest, visit.shelf)
        words = [
            word for word in _asked_words(reading) if word not in _COMPARING and not word.startswith("cheap")
        ]
        told = summary_of(listings)
        for each in listings:
            quotes = details.quoted(each, details.sentences_with(each, words)[:1])
            known = details.known_details(each, "", reading.filters)
            told += known or quotes or ([details.untold(each, f"“{' '.join(words)}”")] if words else [])
            told += _personal(each, visit)
        shown = [each.in_stock() or each.offers for each in listings]
        outcome = said(*told, subject=listings[0].title, shown=shown)
        return outcome.model_copy(update={"blocks": (table_of(listings), cards(shown))})

    async def _details(self, listings: list[Listing], subjects: Subjects, visit: Visit) -> Outcome:
        reading = Reading(subjects.rest, visit.shelf)
        known = {each: details.known_details(each, subjects.rest, reading.filters) for each in listings}
        personal = [statement for each in listings for statement in _personal(each, visit)]
        if visit.capable and not any(known.values()) and not personal:
            return _for_the_writer(listings)
        told = []
        for each in listings:
            told += known[each] or await self._described(each, _asked_words(reading), visit)
        found = any(statement.sources for statement in told)
        return said(*told, *personal, subject=listings[0].title if found else "", found=found)

    async def _described(self, listing: Listing, words: list[str], visit: Visit) -> list[Statement]:
        sentences = details.sentences_of(listing)
        if not words or _OVERVIEW.search(visit.request.lower()):
            price = details.known_details(listing, "price", ())
            telling = [each for each in sentences if not each.startswith(("Gender:", "Tags:"))]
            return [*details.quoted(listing, telling[:5]), *price]
        if not (best := details.sentences_with(listing, words)):
            scores = await self._catalogue.score(" ".join(words), sentences)
            best = [
                each for score, each in sorted(zip(scores, sentences, strict=True))[-1:] if score > _ANSWERS
            ]
        return details.quoted(listing, best) or [details.untold(listing)]


def _wants_products(visit: Visit) -> bool:
    request = visit.request.lower()
    if split_companion(visit.request, visit.shelf, visit.shown)[0]:
        return True
    mentions = [*mentions_in(visit.request, visit.shelf)]
    if re.search(r"\b(?:similar|alternatives?|cheaper)\b", request):
        return True
    if any(each.by_name for each in mentions) or (referred_to(request, visit.shown) and not mentions):
        return False
    if details.CARE_ASKED.search(request) and not _WHICH_ONES.search(request):
        return False
    return bool(_RECOMMEND.search(request) or _WHICH_ONES.search(request) or not _is_a_question(request))


def _is_a_question(request: str) -> bool:
    return bool(
        re.search(r"^\W*(?:and )?(?:is|are|does|do|can|will|how|what|when|why|tell|describe)", request)
    )


def _asked_words(reading: Reading) -> list[str]:
    claims = [hit.term.value for hit in reading.hits if hit.term.facet == CLAIM]
    return [*(reading.tokens[at] for at in reading.rest), *claims]


def _by_material(visit: Visit) -> list[Listing]:
    """ "How do I wash silk?" is about what we have in silk."""
    materials = [each for each in Reading(visit.request, visit.shelf).filters if each.facet == CONTENT]
    index = visit.shelf.index
    return index.listings(index.matching(materials).products)[:MOST_SUBJECTS] if materials else []


def _personal(listing: Listing, visit: Visit) -> list[Statement]:
    """Where the product goes against what is remembered of the customer."""
    known = (each for each in visit.preferences.filters if isinstance(each, Having))
    broken = [each for each in known if not any(map(each.holds, listing.offers))]
    told = []
    if avoided := [value for each in broken if each.facet == CONTENT for value in each.values]:
        told.append(f"You told me that you avoid {listed(avoided)}, which the {listing.title} has.")
    if SKIN_TYPE in listing.traits and "skin" not in visit.request.lower():
        skin = (each.values[0] for each in broken if each.facet == SKIN_TYPE)
        told += [
            f"You told me that your skin is {each}, which the {listing.title} is not listed for."
            for each in skin
        ]
    return [Statement(text, (source(listing),), "paragraph") for text in told]


def _for_the_writer(listings: Sequence[Listing]) -> Outcome:
    """Without a reply, so that the model words one and it is checked. It sees no price and no stock."""
    share = EVIDENCE_CHARACTERS // len(listings)
    evidence: list[Evidence] = [source(each) for each in listings]
    evidence = [each.model_copy(update={"text": each.text[:share]}) for each in evidence]
    return Outcome(
        value=[each.title for each in listings], evidence=tuple(evidence), subject=listings[0].title
    )
