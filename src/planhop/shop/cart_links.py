"""The links by which Shopify and WooCommerce add one to a cart. Without a sure id there is no link."""

import re
from urllib.parse import urlsplit

_ID = re.compile(r"(?:gid://shopify/ProductVariant/)?([1-9][0-9]*)")


def shopify_cart(site: str, variant_id: str) -> str:
    """Not the permalink `/cart/ID:1`, which would replace what is in the cart."""
    found = _ID.fullmatch(variant_id)
    return f"{site.rstrip('/')}/cart/add?id={found[1]}&quantity=1" if site and found else ""


def woocommerce_cart(page: str, post_id: str) -> str:
    """For a simple product, or a variation that leaves no attribute open.

    `page` must not redirect, as `?p=ID` does, or WooCommerce adds the item twice.
    """
    found = _ID.fullmatch(post_id)
    return f"{page}{'&' if urlsplit(page).query else '?'}add-to-cart={found[1]}" if page and found else ""
