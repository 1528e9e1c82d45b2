"""What a model's words must pass before they stand in a public reply, in any language."""

import re
import unicodedata
from itertools import pairwise

from planhop.core.errors import ModelError
from planhop.core.text import sentence_spans
from planhop.core.usage import Meter
from planhop.models.asking import ask_text, unfence
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.grammars import one_of

_LONGEST = 600
# The last is the non-joiner that Persian is spelled with.
_PUNCTUATION = frozenset(" .,;:!?¡¿'\"‘’‚“”„«»()-–—&…。、「」،؛؟।\u200c")
_LINK = re.compile(r"""\.[^ ."”»)]|[。:][a-z]""", re.IGNORECASE)
_VERDICTS = ("courtesy", "promise", "other")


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
