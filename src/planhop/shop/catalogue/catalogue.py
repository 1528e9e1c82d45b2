"""A brand's products, as its agents see them. The index only ranks: prices and stock are the commerce's."""

import asyncio
import json
from collections.abc import Sequence

from planhop.core.errors import ToolError
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.within import Within
from planhop.shop.catalogue.inventory import DOCUMENT, Inventory
from planhop.shop.catalogue.lexicon import COLOURS, tokens
from planhop.shop.catalogue.listings import Listing
from planhop.shop.commerce import Commerce
from planhop.shop.services import Services
from planhop.shop.settings import CatalogueSettings

COLLECTION = "catalogue"

RERANKED = 12
_FROM_PLATFORM = 50


class Catalogue:
    def __init__(self, settings: CatalogueSettings, services: Services, commerce: Commerce) -> None:
        self.settings, self._services, self._commerce = settings, services, commerce
        self.facts = services.memory.facts
        self._inventory = Inventory(())
        self._version: str | None = None
        self._has_failed = False
        self._indexed: Inventory | None = None
        self._loading, self._indexing = asyncio.Lock(), asyncio.Lock()

    async def refresh(self) -> None:
        """Brings search in line with the commerce's products. Only text that changed is embedded again."""
        if not self.is_listed:
            return
        async with self._indexing:
            inventory = await self.inventory()
            if inventory is not self._indexed:
                rows = await asyncio.to_thread(_rows, inventory)
                await self._services.knowledge.add([rows], self._services.scope, collection=COLLECTION)
                self._indexed = inventory

    async def inventory(self, *names: str) -> Inventory:
        """The products as they are now. A platform that can't list them is searched for `names`."""
        if not self.is_listed:
            searchable = "search_products" in self._commerce.abilities
            queries = dict.fromkeys(filter(None, map(_keywords, names if searchable else ())))
            found = await asyncio.gather(
                *(self._commerce.search_products(q, _FROM_PLATFORM) for q in queries)
            )
            return Inventory({product.id: product for each in found for product in each}.values())
        async with self._loading:
            version = await self._commerce.catalogue_version()
            if version != self._version:
                self._inventory = await asyncio.to_thread(
                    Inventory, await self._commerce.products(), self._inventory
                )
                self._version = version
        return self._inventory

    async def listing(self, product_id: str) -> Listing | None:
        """One product as it is now, also on a platform that can only be searched."""
        if self.is_listed:
            return (await self.inventory()).by_product.get(product_id)
        product = await self._commerce.product(product_id)
        return Listing(product) if product and product.variants else None

    @property
    def last_read(self) -> Inventory:
        """Asks no platform. It stays empty for one that can only be searched."""
        return self._inventory

    async def at_hand(self) -> Inventory:
        """Empty until the products have been read, so that no message waits for a platform that is down."""
        return self._inventory if self._version is None else await self.inventory()

    async def unless_down(self) -> Inventory:
        """Like `at_hand`, but it does wait for the first try at reading them."""
        try:
            return await (self.at_hand() if self._has_failed else self.inventory())
        except ToolError:
            self._has_failed = True
            return self._inventory

    async def nearest(self, query: str, count: int) -> list[str]:
        """The ids of products, by keywords and by meaning, whatever the filters."""
        await self.refresh()
        found = await self._services.knowledge.candidates(
            query, self._services.scope, within=Within(collections=(COLLECTION,)), depth=count
        )
        return [*dict.fromkeys(passage.document.removeprefix(DOCUMENT) for passage in found)]

    async def relevance(self, query: str, listings: Sequence[Listing]) -> dict[Listing, float]:
        """The reranker's logit for those of `listings` that are nearest to `query`."""
        if len(listings) > RERANKED and self.is_listed:
            await self.refresh()
            documents = {DOCUMENT + listing.product.id: listing for listing in listings}
            within = Within(collections=(COLLECTION,), documents=tuple(documents))
            found = await self._services.knowledge.candidates(
                query, self._services.scope, within=within, depth=2 * RERANKED
            )
            listings = [*dict.fromkeys(documents[passage.document] for passage in found)]
        listings = listings[:RERANKED]
        scores = await self.score(query, [f"{listing.title}: {_text(listing)}" for listing in listings])
        return dict(zip(listings, scores, strict=True))

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return await self._services.knowledge.score(query, texts)

    async def close(self) -> None:
        """The index and the commerce belong to others, so this only lets the products go."""
        self._inventory, self._version, self._indexed = Inventory(()), None, None

    @property
    def is_listed(self) -> bool:
        return "list_products" in self._commerce.abilities


def _keywords(name: str) -> str:
    """A colour is an option, by which a platform's search may find nothing."""
    plain = [word for word in name.split() if tuple(tokens(word)) not in COLOURS]
    return " ".join(plain) or name


def _text(listing: Listing) -> str:
    lines = [*(", ".join(path) for path in listing.product.categories[:1]), *listing.facts]
    return " ".join(f"{line.rstrip('.')}." for line in lines) or listing.title


def _rows(inventory: Inventory) -> Supplied:
    rows = (
        {"id": DOCUMENT + each.product.id, "title": each.title, "text": _text(each)}
        for each in inventory.listings
    )
    return Supplied("catalogue.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows).encode())
