"""The `[shop.try_on]` settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from planhop.core.record import Record

AGENT = "virtual_try_on"
PHOTO_GIVEN = "Here is my photo."
"""The message that an upload sends."""


class TryOnSettings(Record):
    service: Literal["fashn", "openai"]
    """`openai` is any server with OpenAI's image-edit endpoint."""
    url: Annotated[str, StringConstraints(pattern=r"^https?://[^/\s]")] | None = None
    """Up to and with `/v1`. By default, the vendor's own."""
    api_key_env: str = ""
    """By default FASHN_API_KEY or OPENAI_API_KEY. Neither goes to another `url` unless it is named here."""
    model: str = ""
    recipient: str = ""
    """Who gets the photo, as shoppers are told. By default the vendor's name, or the host of `url`."""
    minutes: Annotated[float, Field(gt=0, le=60)] = 15
    """How long an unused photo, or a result, is held."""
    most_an_hour: Annotated[int, Field(ge=1)] = 100
    """For all of the brand's shoppers together. Each picture costs money, and anyone may ask for one."""
    timeout: Annotated[float, Field(gt=0, le=110)] = 90
    """Seconds for one picture."""

    @model_validator(mode="after")
    def _names_its_model(self) -> Self:
        if self.service == "openai" and not self.model:
            raise ValueError("an image-edit endpoint has no default model; name one in `model`")
        return self
