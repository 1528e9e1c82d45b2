"""The `[shop.try_on]` settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from planhop.core.record import Record

AGENT = "virtual_try_on"
PHOTO_GIVEN = "Here is my photo."
"""The message that an upload sends."""


class TryOnSettings(Record):
    """Turns on virtual try-on, which shows a product on the shopper's photo."""

    service: Literal["fashn", "openai"]
    """Who makes the picture. `openai` is any server with OpenAI's image-edit endpoint."""
    url: Annotated[str, StringConstraints(pattern=r"^https?://[^/\s]")] | None = None
    """The API's address, up to and with `/v1`. By default, the vendor's own."""
    api_key_env: str = ""
    """The environment variable that holds the key. By default `FASHN_API_KEY` or `OPENAI_API_KEY`, but with a
    `url` no key is sent unless this names one.
    """
    model: str = ""
    """The image model. It is required for `openai`; for FASHN the default is `tryon-v1.6`."""
    recipient: str = ""
    """Who gets the photo, as shoppers are told. By default the vendor's name, or the host of `url`."""
    minutes: Annotated[float, Field(gt=0, le=60)] = 15
    """How long an unused photo, or a result, is held."""
    most_an_hour: Annotated[int, Field(ge=1)] = 100
    """Pictures for all of the brand's shoppers together, in each process. Each costs money, and anonymous
    shoppers may ask for one.
    """
    timeout: Annotated[float, Field(gt=0, le=110)] = 90
    """Seconds for one picture."""

    @model_validator(mode="after")
    def _names_its_model(self) -> Self:
        if self.service == "openai" and not self.model:
            raise ValueError("an image-edit endpoint has no default model; name one in `model`")
        return self
