"""Tells a text's language, for a small model, which otherwise slips into that of its examples."""

from functools import cache
from typing import Any

_SURE = 0.5
_READ = 500


def language_of(text: str) -> str:
    """Its ISO 639-1 code, or nothing if that is unclear. The first call loads a model, so it blocks."""
    code, probability = _identifier().classify(text[:_READ])
    return str(code) if probability >= _SURE and len(code) == 2 else ""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
