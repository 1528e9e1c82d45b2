"""The parts of a request that a server may refuse, and that a reply can do without."""

import re
from dataclasses import dataclass, replace

_LIMIT_FIELD = re.compile(r"max(?:imum)?[_ ]?(?:completion|output|new)?[_ ]?tokens", re.IGNORECASE)
_LOWEST_CAP = 1000


@dataclass(frozen=True)
class Terms:
    limit: int | None
    """Tokens of reasoning and reply together. None leaves it to the server."""
    schema: bool
    stop: bool
    compatible: bool
    """The server only imitates OpenAI's, so its model's name says little about what it takes."""
    renamed: bool = False
    """The limit goes in `max_completion_tokens`, which Ollama would ignore."""
    capped: bool = False
    """The limit is a cap that the server has named."""

    def after_refusal(self, message: str, *, too_long: bool) -> "Terms | None":
        """What to try next, or None. Each step gives something up, so there are only a few."""
        unlimited = replace(self, limit=None, capped=False) if self.limit else None
        if too_long:  # vLLM counts the limit as part of the prompt
            return unlimited
        if self.limit and _LIMIT_FIELD.search(message):
            numbers = map(int, re.findall(r"(?<![\w.-])\d{4,7}(?![\w-])", message))
            cap = max((number for number in numbers if _LOWEST_CAP <= number < self.limit), default=None)
            if cap and not self.capped:
                return replace(self, limit=cap, capped=True)
            if self.compatible and not self.renamed and "max_completion_tokens" in message:
                return replace(self, renamed=True)
            return unlimited
        if self.stop and re.search(r"\bstop", message):
            return replace(self, stop=False)
        if self.schema:
            return replace(self, schema=False)
        return unlimited
