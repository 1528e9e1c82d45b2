"""The parts of an answer that a page can draw. The answer's text has a plain form of each."""

from typing import Literal

from planhop.core.record import Record


class TableBlock(Record):
    """A table in an answer. Its cells carry citation marks as the text does."""

    type: Literal["table"] = "table"
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class CardVariant(Record):
    """One way to buy a card's product."""

    id: str
    options: dict[str, str] = {}
    price: str
    """As it is to be shown."""
    was: str = ""
    amount: str
    """The price as a bare decimal number."""
    in_stock: bool = True
    image: int | None = None
    """Its place among the card's `images`, since many variants share one."""
    cart_url: str = ""
    """Opening it adds one to the shopper's cart."""


class Card(Record):
    """One thing to pick, such as a product."""

    id: str
    title: str
    price: str = ""
    """As it is to be shown, with its currency."""
    rating: float | None = None
    """Out of 5."""
    detail: str = ""
    image: str = ""
    url: str = ""
    was: str = ""
    """The price before a sale."""
    product: str = ""
    """The product's id. `id` is that of a variant."""
    currency: str = ""
    variants: tuple[CardVariant, ...] = ()
    abridged: bool = False
    """The product has more variants than these."""
    chosen: dict[str, str] = {}
    """The options that it starts on. The shopper has yet to choose the others."""
    images: tuple[str, ...] = ()

    def __str__(self) -> str:
        rating = f"rated {self.rating:.1f} of 5" if self.rating else ""
        price = f"{self.price} (was {self.was})" if self.was else self.price
        return ", ".join(filter(None, [self.title, price, rating, self.detail]))


class CardsBlock(Record):
    type: Literal["cards"] = "cards"
    cards: tuple[Card, ...]


class ImageBlock(Record):
    type: Literal["image"] = "image"
    url: str
    description: str


Block = TableBlock | CardsBlock | ImageBlock
