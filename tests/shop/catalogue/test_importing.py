"""Product exports, size charts and ingredient rules, as platforms and spreadsheets write them."""

import csv
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import InputError, UnreadableFileError
from planhop.shop.catalogue.mixing import read_rules
from planhop.shop.catalogue.size_chart import read_chart
from planhop.shop.importing import cells, read_products
from planhop.shop.settings import CatalogueSettings
from tests.shop.catalogue.kit import Shopper, cards, inventory_of, reading_model, shopper_in, titles

SHOPIFY = """\
Handle,Title,Body (HTML),Type,Published,Option1 Name,Option1 Value,Option2 Name,Option2 Value,\
Variant SKU,Variant Inventory Qty,Variant Price,Image Src
kite,Kite Tee,<p>Soft &amp; light</p>,Tees,TRUE,Colour,Red,Size,S,K-S,3,19.50,//cdn.example/k.png
kite,,,,,,Red,,M,K-M,0,21.00,
kite,,,,,,,,,,,,//cdn.example/back.png
ghost,Ghost Tee,,Tees,FALSE,Colour,Red,Size,S,G-S,3,10.00,
"""
WOOCOMMERCE = """\
ID,Type,SKU,Name,Description,In stock?,Sale price,Regular price,Categories,Parent,\
Attribute 1 name,Attribute 1 value(s),Attribute 2 name,Attribute 2 value(s)
1,variable,kite,Kite Tee,Soft & light,1,,,Tees,,Color,Red,Size,"S, M"
2,variation,K-S,Kite Tee - S,,1,19.50,25,,kite,Color,Red,Size,S
3,variation,K-M,Kite Tee - M,,0,,21,,id:1,Color,,Size,M
4,variation,G-S,Ghost Tee,,1,,10,,ghost,Color,Red,Size,S
"""
MAGENTO = """\
sku,product_type,name,description,categories,price,special_price,special_price_to_date,qty,\
product_online,configurable_variations
K-S,simple,Kite Tee-S,,,25,19.50,2999-01-01,3,1,
K-M,simple,Kite Tee-M,,,21,5,2001-01-01,0,1,
kite,configurable,Kite Tee,<p>Soft &amp; light</p>,Default Category/Tees,25,,,0,1,\
"sku=K-S,color=Red,size=S|sku=K-M,color=Red,size=M"
G-S,simple,Ghost Tee,,,10,,,3,2,
"""
EXPORTS = {"Shopify": SHOPIFY, "WooCommerce": WOOCOMMERCE, "Magento": MAGENTO}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="file.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("platform", EXPORTS)
def test_each_platform_gives_the_same_product_and_says_what_it_left_out(saved, platform):
    read = read_products(saved(EXPORTS[platform]), "EUR")
    [product] = read.products
    assert (read.platform, product.title, product.description) == (platform, "Kite Tee", "Soft & light")
    assert (product.categories, product.currency) == ((("Tees",),), "EUR")
    assert [(each.id, each.options, each.price, each.in_stock) for each in product.variants] == [
        ("K-S", {"color": "Red", "size": "S"}, Decimal("19.50"), True),
        ("K-M", {"color": "Red", "size": "M"}, Decimal(21), False),
    ]
    assert [(each.row, each.name) for each in read.skipped] == [(5, "Ghost Tee")]


@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_saved_by_a_european_spreadsheet_reads_the_same(saved, tmp_path, platform):
    rows = [
        [cell.replace(".", ",") if cells.amount_in(cell) else cell for cell in reversed(row)]
        for row in csv.reader(EXPORTS[platform].splitlines())
    ]
    with (tmp_path / "again.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Our products"], [], *rows])
    expected = read_products(saved(EXPORTS[platform]), "EUR").products
    assert read_products(tmp_path / "again.csv", "EUR").products == expected


def test_links_are_completed_from_the_settings(saved):
    settings = CatalogueSettings(site_url="https://shop.example/")
    [product] = read_products(saved(SHOPIFY), "USD", settings).products
    assert (product.url, product.image) == ("https://shop.example/products/kite", "https://cdn.example/k.png")


def test_a_row_whose_price_is_no_amount_is_left_out_and_named(saved):
    read = read_products(saved(SHOPIFY.replace("21.00", "on request")), "USD")
    assert len(read.products[0].variants) == 1
    assert str(read.skipped[0]) == "row 3, Kite Tee: its price, 'on request', is no amount"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not those of a Shopify"),
        ("name,cost\nKite,3\n", "not those of a Shopify"),
        (SHOPIFY.partition("\n")[0], "no product that is for sale"),
        (SHOPIFY.replace("Ghost", '"Ghost'), "row 5 opens a quotation mark"),
        (SHOPIFY.replace("Soft", "Soft, warm"), "row 2 has more cells"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_name_and_the_cause(saved, text, cause):
    with pytest.raises(UnreadableFileError, match=f"file.csv: .*{cause}"):
        read_products(saved(text), "USD")


@given(st.sampled_from(sorted(EXPORTS)), st.integers(0, 500), st.integers(0, 9), st.text(max_size=6))
def test_a_damaged_export_is_read_soundly_or_refused(saved, platform, at, cut, noise):
    text = EXPORTS[platform]
    with suppress(UnreadableFileError):
        for product in read_products(saved(text[:at] + noise + text[at + cut :]), "USD").products:
            assert product.title and product.variants
            assert all(variant.price >= 0 for variant in product.variants)


@given(st.decimals(0, 10**7, places=2), st.sampled_from(["{}", "${:,}", "{} USD", "€ {}"]))
def test_an_amount_reads_back_however_it_is_dressed(amount, form):
    assert cells.amount_in(form.format(amount)) == amount


@pytest.mark.parametrize("cell", ["", "-5", "(5.00)", "5-10", "NaN", "1e9", "free"])
def test_what_is_no_price_is_not_taken_for_one(cell):
    assert cells.amount_in(cell) is None


@given(st.sampled_from(["", "javascript:", "file://", "//", "data:text/html,", "<p>", "4."]), st.text())
def test_any_cell_gives_a_web_address_or_none_and_a_rating_out_of_five(start, rest):
    cell = start + rest
    address = cells.image_address(cell, "https://shop.example")
    assert not address or address.lower().startswith(("http://", "https://"))
    assert 0 < (cells.rating_in(cell) or 1) <= 5
    assert all(line.strip() for line in cells.plain_text(cell).splitlines())


def test_markup_becomes_lines_of_text():
    markup = "<style>p{}</style><p>Warm<br>dry</p><ul><li>• Wool</li></ul><script>x()</script>"
    assert cells.plain_text(markup) == "Warm\ndry\nWool"


async def test_an_import_is_searchable_at_once_and_a_later_one_changes_price_and_stock(make_app, saved):
    shopper = shopper_in(make_app, {"agents": ["product_search"]})
    search = 'search_products("red tees")'
    report = await shopper.app.shop.import_products(saved(SHOPIFY))
    assert (report.products, report.variants, len(report.skipped)) == (1, 2, 1)
    assert [card.price for card in cards(await shopper.calls(search))] == ["$19.50"]
    await shopper.app.shop.import_products(saved(SHOPIFY.replace("K-S,3", "K-S,0").replace("K-M,0", "K-M,2")))
    assert [(card.id, card.price) for card in cards(await shopper.calls(search))] == [("K-M", "$21")]


def export(*rows):
    lines = (f"{name},{name.title()} Tee,{status},9" for name, _, status in (r.partition(":") for r in rows))
    return "\n".join(["Handle,Title,Status,Variant Price", *lines])


async def on_sale(app):
    return [each.title.split()[0].lower() for each in await app.shop.products()]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (export("a:draft", "b"), ("a",)),
        ("Type,SKU,Name,Published,Parent,Regular price\nvariable,a,A,1,,\nvariation,a1,A,0,a,5", ("a",)),
        ("Type,SKU,Name,Published,Parent,Regular price\nvariable,a,A,1,,\nsimple,b,B,0,,5", ("b",)),
        ("sku,product_type,name,price,product_online\na,simple,A,5,2\nb,simple,B,soon,1", ("a",)),
    ],
)
def test_only_what_the_shop_took_off_sale_is_unpublished(saved, text, ids):
    assert read_products(saved(text), "USD").unpublished == ids


@pytest.mark.both_stores
async def test_products_are_withdrawn_and_come_back(make_app, saved):
    app = make_app(model := reading_model(), config={"shop": {"agents": ["product_search"]}})
    await app.shop.import_products(saved(export("ash", "elm", "fir", "oak")))
    assert (await app.shop.import_products(saved(export("ash:archived")))).withdrawn == ("ash",)
    with pytest.raises(InputError, match="can't be the whole catalogue"):
        await app.shop.import_products(saved(export("ash:archived")), whole=True)
    with pytest.raises(InputError, match="did you mean 'fir'"):
        await app.shop.remove_products("elm", "firr")
    assert await on_sale(app) == ["elm", "fir", "oak"]
    await app.shop.remove_products("elm")
    assert titles(await Shopper(app, model).calls('search_products("tees")')) == ["Fir Tee", "Oak Tee"]
    report = await app.shop.import_products(saved(export("ash", "oak")), whole=True)
    assert (report.withdrawn, await on_sale(app)) == (("fir",), ["ash", "oak"])


@pytest.mark.both_stores
async def test_a_product_that_leaves_the_settings_files_is_withdrawn(make_app, saved):
    def opened(first, second):
        files = [str(saved(export(*first), name="a.csv")), str(saved(export(*second), name="b.csv"))]
        return make_app(config={"shop": {"agents": ["product_search"], "catalogue": {"products": files}}})

    await opened(["ash", "elm", "fir"], ["fir", "oak"]).shop.import_products(saved(export("yew")))
    assert await on_sale(opened(["ash"], ["fir", "oak"])) == ["ash", "fir", "oak", "yew"]


async def test_no_brand_sees_the_products_of_another(make_app, saved):
    def brand(title):
        file = saved(SHOPIFY.replace("Kite Tee", title), name=f"{title}.csv")
        return {"shop": {"agents": ["product_search"], "catalogue": {"products": [str(file)]}}}

    model = reading_model()
    app = make_app(model, config={"brands": {"north": brand("Frost Tee"), "south": brand("Palm Tee")}})
    for name, own in (("north", "Frost Tee"), ("south", "Palm Tee"), ("north", "Frost Tee")):
        shopper = Shopper(app.for_user("u", brand=name), model)
        assert titles(await shopper.calls('search_products("tees", need="soft")')) == [own]


def test_a_chart_may_be_in_inches_with_blanks_and_its_sections_in_any_case(saved):
    chart = read_chart(saved("For;Size;Bust (in);Hips (in)\nTops;Medium;36-38;-\nTOPS;Small;34 to 36;n/a\n"))
    sizes = chart.sizes_for(inventory_of("shop").by_product["oxford-shirt"])
    assert [(size.name, *size.ranges) for size in sizes] == [("S", "chest"), ("M", "chest")]
    assert sizes[0].ranges["chest"] == pytest.approx((86.36, 91.44))
    assert not chart.sizes_for(inventory_of("shop").by_product["straight-jeans"])


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_chart, "size,chest\nM,96\n", "has no unit"),
        (read_chart, "size,chest (cm)\nM,about 96\n", "row 2 has 'about 96'"),
        (read_chart, "size,chest (cm)\n", "has no sizes"),
        (read_rules, "a,b\n", "has no header"),
        (read_rules, "ingredient,avoid with,advice\nretinol,,Wait.\n", "row 2 lacks an ingredient"),
        (read_rules, "ingredient,avoid with,advice\n", "has no rules"),
    ],
)
def test_a_faulty_chart_or_list_of_rules_is_refused(saved, read, text, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        read(saved(text))
