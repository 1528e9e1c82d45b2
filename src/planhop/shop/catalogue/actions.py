"""What a model may ask of the product agents."""

from planhop.roles.team.agent import FLAG, NUMBER, SUBJECT, TEXT, TEXTS, Action

FIND = "search_products"
NOTE = "note_allergy"
ORDERS = ("cheapest", "best rated", "most expensive")

_CAPABLE = {"x-capable": True}
_TRAITS = {
    "include": {
        **TEXTS,
        "description": "what it must be or have, one short term each, as the catalogue words it: a colour, "
        'material, ingredient, men or women, occasion, feature or "on sale"',
    },
    "exclude": {**TEXTS, "description": "the same, kinds or titles, that it must not be or have"},
}
_FILTERS = {
    "kind": {**TEXT, "description": 'a sort of thing as the catalogue words it, a title, or "anything"'},
    "color": TEXT,
    **_TRAITS,
    "size": {**TEXT, "description": 'such as "M", "39" or "UK 6"'},
    "max_price": {**NUMBER, "x-small": "under"},
    "min_price": {**NUMBER, "x-small": "over"},
    "sort": {**TEXT, "enum": [*ORDERS]},
}
_PRODUCTS = {"products": {**TEXTS, "description": "titles, or else names or kinds"}, "question": TEXT}
_OUTFIT = {
    "occasion": TEXT,
    "budget": {**NUMBER, "description": "the most for the whole outfit"},
    "size": TEXT,
    "shoe_size": TEXT,
    **_TRAITS,
    "around": {**SUBJECT, "description": "a piece to build it around"},
    "owned": {**FLAG, **_CAPABLE, "description": "they have that piece already"},
}

SEARCH_PRODUCTS = Action(
    FIND,
    "Find or recommend products.",
    {
        **_FILTERS,
        "need": {**TEXT, "description": "what it is for, in words that only rank"},
        "goes_with": {**SUBJECT, "description": "a piece that it should match"},
        "min_rating": {**NUMBER, **_CAPABLE, "description": "out of 5"},
        "currency": {**TEXT, **_CAPABLE, "description": "ISO code, if they name one; never convert"},
    },
    ["kind"],
)
REFINE = Action("refine_search", "Change the last search; give only what changes.", _FILTERS)
CHEAPER = Action("show_cheaper", "Cheaper ones than those just shown.")
MORE = Action("show_more", "More of the same search.")
SIMILAR = Action("show_similar", "Alternatives to a product.", {"product": TEXT}, ["product"])
QUIZ = Action("help_choose", "They want help to choose, by a quiz.", {"kind": TEXT}, waits=True)
ALLERGY = Action(NOTE, "They say that they have an allergy.", {"things": TEXTS}, ["things"])

ASK = Action("ask_product", "A question about certain products.", _PRODUCTS, [*_PRODUCTS])
COMPARE = Action("compare_products", "Compare products.", _PRODUCTS, ["products"])
MIX = Action("can_mix", "Can these products or ingredients be used together?", {"things": TEXTS}, ["things"])

FIND_SIZE = Action(
    "find_size",
    "Which size they should take.",
    {
        "product": {**TEXT, "description": "a title or a kind"},
        **dict.fromkeys(("chest", "waist", "hips", "height", "foot", "inseam"), NUMBER),
        "unit": {**TEXT, "enum": ["cm", "in"]},
        "shoe_size": {**TEXT, "description": 'such as "US women 9"'},
        "usual_size": TEXT,
    },
    ["product"],
    waits=True,
)
SIZE_CHART = Action("size_chart", "Show the size chart.", {"product": TEXT})

BUILD_OUTFIT = Action("build_outfit", "Put a whole outfit together.", _OUTFIT)
CHANGE_OUTFIT = Action(
    "change_outfit", "Change the last outfit; give only what changes.", {**_OUTFIT, "cheaper": FLAG}
)
