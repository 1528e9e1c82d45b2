"""The `[shop.catalogue.columns]` settings."""

from planhop.core.record import Record


class ColumnSettings(Record):
    """The headings of an export that is not Shopify's, WooCommerce's or Magento's. Each row is one variant.

    Columns that are not named here are not imported.
    """

    title: str
    """The product's name."""
    price: str
    """What a customer pays, in `shop.currency`."""
    sale_price: str = ""
    """Takes the place of the price, where it is filled in and lower."""
    sku: str = ""
    """The row's own id, which orders go by."""
    product: str = ""
    """What the variants of one product share. By default, rows with the same title and different options."""
    description: str = ""
    """Text or HTML."""
    category: str = ""
    """A name, or a path such as `Women > Tops`. `|` separates several."""
    image: str = ""
    """An address, or a path below `image_url`."""
    url: str = ""
    """The product's page: an address, or a path below `site_url`."""
    stock: str = ""
    """A quantity, or words. Without it, everything is in stock."""
    sold_out: tuple[str, ...] = ()
    """The words in `stock` that mean there is none."""
    status: str = ""
    """Whether the row is published."""
    unpublished: tuple[str, ...] = ()
    """The words in `status` that take a row off sale."""
    options: dict[str, str] = {}
    """What tells variants apart, by the option's name, as in `{ color = "Farbe", size = "Größe" }`."""
    attributes: dict[str, str] = {}
    """Facts about the product, by the attribute's name, as in `{ brand = "Marke" }`."""

    def headings(self) -> dict[str, str]:
        """By the setting that names each."""
        plain = {name: value for name, value in self if value and isinstance(value, str)}
        tables = {"options": self.options, "attributes": self.attributes}
        return plain | {f"{table}.{name}": each for table in tables for name, each in tables[table].items()}
