"""What to do about a failed request: how long to wait before another, and what to tell the user."""

import os
import re
from urllib.parse import urlsplit

from pydantic_ai import exceptions as raised

from planhop.core.errors import ModelError
from planhop.models.chat import well_formed
from planhop.models.hosted.target import URL_KEY_ENV, Target
from planhop.models.hosted.terms import Terms

_PAUSES = (0.5, 2.0, 8.0)
_LONGEST_PAUSE = 60
_MENDS: dict[object, str] = {
    400: "check the model's settings, or try another model",
    403: "check the credentials, and that they may use this model",
    404: "check the model's name and URL",
}
_PASSING = (
    raised.ModelRateLimitError,
    raised.ModelUnavailableError,
    raised.ModelServerError,
    raised.ModelEmptyResponseError,
)


def pause_before_retry(error: Exception, retries: int) -> float | None:
    """None if another try is pointless."""
    if isinstance(error, raised.ModelConnectionError):  # once: a server that is down should be reported soon
        return _PAUSES[0] if retries == 0 and not isinstance(error, raised.ModelTimeoutError) else None
    if retries >= len(_PAUSES) or not isinstance(error, _PASSING):
        return None
    if error.retry_after is None:
        return _PAUSES[retries]
    return error.retry_after if error.retry_after <= _LONGEST_PAUSE else None


def eased(terms: Terms, error: Exception) -> Terms | None:
    """Terms that the server might take, if it refused these."""
    status, message = getattr(error, "status_code", None), _said(error)
    # A limit counts against a quota of tokens a minute, which no wait makes large enough for it.
    if status == 413 or (status == 429 and "too large" in message) or _too_long(error):
        return terms.after_refusal(message, too_long=True)
    return terms.after_refusal(message, too_long=False) if status in (400, 402, 422) else None


def explain(error: Exception, target: Target) -> ModelError:
    name, status = target.label, getattr(error, "status_code", None)
    if isinstance(error, raised.ModelTimeoutError):
        return ModelError(f"{name} did not answer in time; raise its `timeout`, or try a faster model")
    if isinstance(error, raised.ModelConnectionError):
        where = f" at {target.address}" if target.provider and target.url else ""
        return ModelError(f"can't reach {name}{where}; check the address, and that the server is up")
    if status == 401:  # the body often quotes part of the key
        variable = target.key_env or ("its API key" if target.provider else URL_KEY_ENV)
        return ModelError(f"{name} refused the key; check {variable}")
    if _too_long(error):
        return ModelError(f"the prompt is too long for {name}; set the model's `window` to its real size")
    mend = _MENDS.get(None if isinstance(error, _PASSING) else status, "try again later, or another model")
    said = _without_secrets(_said(error), target)
    return ModelError(f"{name} failed ({status or type(error).__name__}: {said[:400]}); {mend}")


def _too_long(error: Exception) -> bool:
    from_llama_cpp = getattr(error, "provider_error_type", None) == "exceed_context_size_error"
    return from_llama_cpp or isinstance(error, raised.ModelContextWindowExceededError)


def _said(error: Exception) -> str:
    body = getattr(error, "body", None) if getattr(error, "status_code", None) else None
    return well_formed(_message(body) or str(error))


def _message(body: object) -> str:
    if isinstance(body, list):  # from Gemini's OpenAI-compatible endpoint
        return " ".join(map(_message, body))
    if isinstance(body, dict):
        fields = {str(name).lower(): value for name, value in body.items()}  # Bedrock's have capitals
        return _message(fields.get("error") or fields.get("message") or fields.get("detail"))
    return str(body or "")


def _without_secrets(text: str, target: Target) -> str:
    keys = [value for name, value in os.environ.items() if re.search("_(KEY|TOKEN|SECRET)$", name)]
    own = [target.key(), urlsplit(target.url or "").password]
    for secret in (*filter(None, own), *(key.strip() for key in keys if len(key.strip()) >= 8)):
        text = text.replace(secret, "[secret]")
    return " ".join(re.sub(r"\b(sk-|Bearer |Basic )\S{8,}", "[secret]", text).split())
