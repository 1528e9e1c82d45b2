"""Cards that can be bought from, and the product whose page a shopper is on."""

import pytest

from planhop.core.blocks import Card
from planhop.shop.catalogue.listings import Listing
from planhop.shop.catalogue.presentation import MOST_VARIANTS, passages
from planhop.shop.importing import read_products
from planhop.shop.settings import CatalogueSettings
from tests.shop.catalogue.kit import FASHION, cards, shop_of, shopper_in, titles

WOO = """ID,Type,SKU,Name,Sale price,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)
7,simple,mug,Mug,8,10,,,
8,variable,tee,Tee,,,,Size,"S, M, L"
9,variation,tee-s,Tee S,,20,tee,Size,S
10,variation,tee-any,Tee,,20,tee,Size,
,simple,cap,Cap,,5,,,
"""
SHOPIFY = """Handle,Title,Variant SKU,Variant Price,Variant Compare At Price,Variant ID
mug,Mug,mug,8,10,41
cap,Cap,77,5,4,
"""
MAGENTO = "sku,product_type,name,price,special_price\nmug,simple,Mug,10,8\n"


@pytest.mark.parametrize(
    ("export", "links"),
    [
        (WOO, {"mug": "/?add-to-cart=7", "tee-s": "/?add-to-cart=9"}),
        (SHOPIFY, {"mug": "/cart/add?id=41&quantity=1"}),
        (MAGENTO, {}),
    ],
    ids=["woocommerce", "shopify", "magento"],
)
@pytest.mark.parametrize("site", ["https://shop.example", ""])
def test_an_export_gives_sale_prices_and_only_sure_cart_links(tmp_path, export, links, site):
    (file := tmp_path / "export.csv").write_text(export)
    read = read_products(file, "USD", CatalogueSettings(**{"site_url": site} if site else {}))
    variants = [each for product in read.products for each in product.variants]
    assert {each.id: (each.price, each.was) for each in variants if each.was} == {"mug": (8, 10)}
    expected = {name: site + link for name, link in links.items() if site}
    assert {each.id: each.cart_url for each in variants if each.cart_url} == expected


async def test_a_card_starts_on_what_was_asked_for_and_stays_small(make_app, tmp_path):
    head = "Title,Type,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Price,Compare-at price"
    colours = ["Red", "Blue", *(f"Shade {n}" for n in range(28))]
    rows = [f"#boot,Boot,Boots,Color,{c},Size,{size},80,100" for c in colours for size in range(36, 46)]
    shopper = shop_of(make_app, tmp_path, head, rows)
    answer = await shopper.calls('search_products(kind="boots", color="blue", size="44")')
    [card] = cards(answer)
    assert (card.chosen, card.was, card.abridged) == ({"color": "Blue", "size": "44"}, "$100", True)
    assert (len(card.variants), "$80 (was $100)" in answer.answer) == (MOST_VARIANTS, True)
    assert card.id in [each.id for each in card.variants]
    [card] = cards(await shopper.calls('search_products(kind="boots", color="red")'))
    assert card.chosen == {"color": "Red"}


def test_the_expert_reads_the_price_of_each_size(tmp_path):
    (file := tmp_path / "export.csv").write_text(
        "Handle,Title,Option1 Name,Option1 Value,Variant Price,Variant Compare At Price\n"
        "mitt,Mitt,Size,S,12,18\nmitt,,,M,18,\nmitt,,,L,18,\n"
    )
    [product] = read_products(file, "USD", CatalogueSettings()).products
    told = "Mitt: in stock in size S, $12, on sale, reduced from $18; and in sizes M and L, $18."
    assert told in [each.text for each in passages(Listing(product))]


def test_a_card_of_an_older_journal_reads():
    assert str(Card.model_validate_json('{"id": "a", "title": "Mug", "price": "$8"}')) == "Mug, $8"


@pytest.mark.parametrize("capable", [True, False])
async def test_it_means_the_product_of_the_page_until_others_are_shown(make_app, capable):
    shopper = shopper_in(make_app, FASHION, capable=capable)

    async def on(page, call):
        shopper.model.left[:] = [f"en\n{call}"]
        return await shopper.app.ask("a message for the shop", conversation="c", viewing=page)

    await on("", 'search_products(kind="raincoats")')
    assert "is looking at" not in shopper.model.prompts[-1].messages[-1].text
    cheaper = titles(await on("camden-chelsea-boots", "show_cheaper()"))
    assert "looking at this product: Camden Chelsea Boots" in shopper.model.prompts[-1].messages[-1].text
    assert cheaper and all("Boots" in each and "Camden" not in each for each in cheaper)
    await on("camden-chelsea-boots", 'search_products(kind="Harbour Raincoat")')
    for page, kind in (("camden-chelsea-boots", "Raincoat"), ("regent-blazer", "Blazer")):
        assert kind in titles(await on(page, 'show_similar(product="this")'))[0]


@pytest.mark.parametrize("capable", [True, False])
async def test_a_capable_model_is_told_that_the_cards_button_adds_to_the_cart(make_app, capable):
    shopper = shopper_in(make_app, FASHION, capable=capable)
    await shopper.says("show me coats", 'en\nsearch_products(kind="coats")')
    assert any("Add to cart" in each.text for each in shopper.model.prompts[0].messages) == capable


async def test_the_few_products_that_are_sold_out_are_named(make_app, tmp_path):
    rows = [
        "Tawny Box,Nest boxes,129,0",
        "Robin Box,Nest boxes,19,9",
        *(f"Tray {n},Trays,5,0" for n in range(4)),
    ]
    shopper = shop_of(make_app, tmp_path, "Title,Type,Variant Price,Variant Inventory Qty", rows)
    answer = await shopper.calls('search_products(kind="nest boxes", include=["tawny"])')
    assert "the Tawny Box is sold out." in answer.answer and titles(answer) == ["Robin Box"]
    assert "we are sold out of trays" in (await shopper.calls('search_products(kind="trays")')).answer


@pytest.mark.parametrize("call", ['kind="anything", include=["on sale"]', 'kind="sale"'])
async def test_what_is_on_sale_goes_by_each_variants_prices(make_app, tmp_path, call):
    head = "Title,Type,Tags,Option1 Name,Option1 Value,Price,Compare-at price"
    rows = [
        "#boot,Boot,Boots,,Color,Red,70,",
        "#boot,,,,,Blue,80,100",
        "Cap,Hats,sale,,,5,5",
        "Mug,Mugs,,,,8,9",
    ]
    shopper = shop_of(make_app, tmp_path, head, rows)
    answer = await shopper.calls(f"search_products({call})")
    assert sorted((card.title, card.price) for card in cards(answer)) == [("Boot", "$80"), ("Mug", "$8")]
    answer = await shopper.calls('refine_search(kind="boots")')
    assert ("for boots on sale" in answer.answer, cards(answer)[0].was) == (True, "$100")
    assert "I have no hats on sale" in (await shopper.calls('refine_search(kind="hats")')).answer


async def test_a_shop_with_no_earlier_prices_has_its_sale_found_by_its_tag(make_app, tmp_path):
    shopper = shop_of(make_app, tmp_path, "Title,Type,Tags,Price", ["Cap,Hats,sale,5", "Beret,Hats,,9"])
    assert titles(await shopper.calls('search_products(kind="hats", include=["on sale"])')) == ["Cap"]
