"""What a public reply may not hold, whoever wrote it, and what a model's words must pass besides."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from planhop.core.errors import ModelError
from planhop.core.text import sentence_spans
from planhop.core.usage import Meter
from planhop.guards.personal_data import FINDERS
from planhop.models.asking import ask_text, unfence
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.grammars import one_of

_STREETS = "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|court|terrace|way"
_PRIVATE = {
    "an order or tracking number": re.compile(
        r"#\s?\d{3}|\b(?i:order|tracking|invoice|reference|ref|parcel)\b(?i:\W+(?:number|no|id|is)\b){0,2}"
        r"[\s:#.]{1,4}[A-Za-z-]{0,6}\d{3}|\b(?=(?:[A-Za-z-]{0,4}\d){7})[\w-]+"
    ),
    "an address": re.compile(
        rf"\b\d{{1,5}}[a-z]?(?: [A-Z]\w+){{1,3}} (?i:{_STREETS})\b|\b[A-Z]{{1,2}}\d[A-Z\d]? \d[A-Z]{{2}}\b"
    ),
}
_KINDS = {"email": "an e-mail address", "phone": "a phone number"}

_LONGEST = 600
# The last is the non-joiner that Persian is spelled with.
_PUNCTUATION = frozenset(" .,;:!?¡¿'\"‘’‚“”„«»()-–—&…。、「」،؛؟।\u200c")
_LINK = re.compile(r"""\.[^ ."”»)]|[。:][a-z]""", re.IGNORECASE)
_VERDICTS = ("courtesy", "promise", "other")


def private_data_in(text: str, own: Sequence[str] = ()) -> str | None:
    """Names the first kind found. `own` are the shop's own words, such as how to reach it."""
    for each in filter(None, own):
        text = re.sub(rf"(?<![\w.+-]){re.escape(each)}(?!\w|\.\w)", " ", text)
    for kind, finder in FINDERS.items():
        if any(finder(text)):
            return _KINDS.get(kind, "a private number")
    return next((kind for kind, pattern in _PRIVATE.items() if pattern.search(text)), None)


def contacts_in(text: str) -> list[str]:
    return [text[slice(*span)] for kind in ("email", "phone") for span in FINDERS[kind](text)]


def is_prose(text: str, shop_name: str) -> bool:
    """Only letters and plain punctuation, so no figure, link, handle or markup. The shop's name is exempt."""
    rest = re.sub(rf"(?<!\w){re.escape(shop_name)}(?!\w)", "X", text) if shop_name else text
    plain = unicodedata.normalize("NFKC", rest)
    return (
        len(text) <= _LONGEST
        and any(map(str.isalpha, rest))
        and all(unicodedata.category(each)[0] in "LMPZ" or each in _PUNCTUATION for each in rest)
        and all(unicodedata.category(each)[0] in "LM" or each in _PUNCTUATION for each in plain)
        and not _LINK.search(plain)
    )


def repeats_a_name(text: str, post: str, shop_name: str) -> bool:
    """A name is two capitalised words inside a sentence. One alone may be any German noun."""
    sentences = (re.findall(r"\w+|[^\w\s]", post[start:end])[1:] for start, end in sentence_spans(post))
    pairs = (pair for words in sentences for pair in pairwise(words))
    names = {
        word for pair in pairs if all(len(each) > 1 and each.istitle() for each in pair) for word in pair
    }
    return not names.isdisjoint({*re.findall(r"\w+", text)} - {*re.findall(r"\w+", shop_name)})


async def is_courtesy(text: str, model: ChatModel, meter: Meter) -> bool:
    """A reading of its own, which sees no post that could plead for the text. A failure is a no."""
    taught = prompts.load("public_check")
    messages = (*taught, Message("user", f"Text: {text}"))
    try:
        reply = await ask_text(
            model, Prompt(messages, 10, len(taught), grammar=f"root ::= {one_of(_VERDICTS)}"), meter
        )
    except ModelError:
        return False
    return not reply.truncated and unfence(reply.text).strip(" .").lower() == _VERDICTS[0]
