"""`shop`, `drafts`, `--token`, and what `doctor` says of a shop."""

import json
import shutil
from pathlib import Path

import pytest

SETTINGS = """
[shop]
agents = ["general_support", "human_transfer"]
catalogue.products = ["products.csv"]
orders.seed = "orders.json"
[team]
documents.help = ["docs"]
"""


def export(name, price):
    Path(name).write_text(
        f"Handle,Title,Option1 Name,Option1 Value,Variant Price\nhat,Hat,Size,M,{price}\ncap,Cap,Size,M,\n"
    )


@pytest.fixture
def shop(cli, monkeypatch):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", "a secret of the tests alone")
    Path("planhop.toml").write_text(SETTINGS)
    Path("orders.json").write_text(
        json.dumps({"version": 1, "customers": [{"id": "c1", "email": "a@b.org"}]})
    )
    export("products.csv", 10)
    return cli


def test_import_reports_what_it_took_and_what_it_left(shop):
    export("more.csv", 12)
    taken, skipped = shop("shop", "import", "more.csv").out.splitlines()
    assert taken == "Imported 1 product with 1 variant from a Shopify export"
    assert skipped.startswith("Skipped row 3")
    assert "missing.csv" in shop("shop", "import", "missing.csv").error


async def test_the_settings_export_is_imported_again_only_when_it_changes(shop, make_app):
    async def price():
        return (await make_app(config="planhop.toml").shop.products())[0].price

    export("more.csv", 12)
    await make_app(config="planhop.toml").shop.import_products("more.csv")
    assert "12" in await price()
    export("products.csv", 14)
    assert "14" in await price()


async def test_the_same_export_in_another_folder_does_not_undo_a_later_import(shop, make_app):
    export("more.csv", 12)
    await make_app(config="planhop.toml").shop.import_products("more.csv")
    Path("elsewhere").mkdir()
    for name in ("planhop.toml", "products.csv", "orders.json"):
        shutil.copy(name, "elsewhere")
    assert "12" in (await make_app(config="elsewhere/planhop.toml").shop.products())[0].price


async def test_two_exports_of_one_name_are_told_apart(shop, make_app):
    Path("sale").mkdir()
    export("sale/products.csv", 8)
    config = {"shop": {"catalogue": {"products": ["products.csv", "sale/products.csv"]}}}
    export("more.csv", 12)
    await make_app(config=config).shop.import_products("more.csv")
    assert "12" in (await make_app(config=config).shop.products())[0].price


def test_a_token_signs_a_customer_in_and_staff_see_and_close_the_ticket(shop):
    token = shop("shop", "token", "c1").out.strip()
    chat = shop(
        "chat", "--token", token, typed="I want to talk to a human\n", replies=["en\ntalk_to_person()"]
    )
    assert "a@b.org" in chat.out
    assert shop("shop", "tickets").out.split("\t")[::2] == ["T1", "a@b.org"]
    assert "Customer\n  I want to talk to a human" in shop("shop", "tickets", "t1").out
    assert shop("shop", "tickets", "T1", "--close").code == 0
    assert shop("shop", "tickets", "--json").json == {"tickets": []}


def test_mistakes_get_one_line(shop):
    assert "no customer 'c2'" in shop("shop", "token", "c2").error
    assert "not valid" in shop("ask", "hello", "--token", "made-up").error
    assert "no open ticket" in shop("shop", "tickets", "T9").error
    assert "--send" in shop("drafts", "--text", "Hello").error
    Path("planhop.toml").unlink()
    assert "there is no shop" in shop("shop", "tickets").error


def test_drafts_are_listed_and_sent_as_edited(shop):
    Path("planhop.toml").write_text(SETTINGS + "assist = true\n")
    run = shop("ask", "Who founded Harbour Mill?", "--agent", "general_support", "--json").json["run_id"]
    assert shop("drafts").out.startswith(f"{run}\tdefault\tWho founded Harbour Mill?\tAda Quill")
    assert shop("drafts", "--send", run, "--text", "Ada did.").out == "Ada did.\n"
    assert shop("drafts", "--json").json == {"drafts": []}


def test_doctor_checks_the_team_and_the_shop_and_makes_no_store(shop):
    Path("orders.json").write_text("{")
    checks = shop("doctor", "--json").json["checks"]
    assert [each["state"] for each in checks if each["area"] == "team"] == ["ok", "ok"]
    assert [each["state"] for each in checks if each["area"] == "shop"] == ["note", "problem"]
    assert not Path(".planhop").exists()
