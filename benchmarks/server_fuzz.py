"""Has schemathesis send generated requests to our own server on loopback, and fails on any 5xx.

    python benchmarks/server_fuzz.py [--examples N]        # needs the `bench` extra

The model is scripted and the encoders are the tests'. One pass is over documents and tools; the
other is with a shopper's token, over the example shop and a webhook. Each knows the ids of real runs.
"""

import argparse
import asyncio
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from planhop import Planhop, ScriptedModel  # noqa: E402
from planhop.app.api import Internals  # noqa: E402
from planhop.app.settings import ServerSettings  # noqa: E402
from planhop.core.scope import Scope  # noqa: E402
from planhop.memory.lessons import ReplyDraft  # noqa: E402
from tests.engine.kit import Shop  # noqa: E402
from tests.fakes import fake_models  # noqa: E402
from tests.server.kit import ask, bearer, followed, serving, upload  # noqa: E402

LIMITS = {"requests_a_minute": 10**6, "shopper_requests_a_minute": 10**6}


async def fuzz(client, folder: str, examples: int, paths: str, known: dict[str, str], token: str = "") -> int:
    settings = "[parameters]\n" + "".join(f'"{name}" = "{value}"\n' for name, value in known.items())
    Path(folder, "schemathesis.toml").write_text(settings)
    await client.get("/api/openapi.json")  # made at its first request, which schemathesis gives only 10 s
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{client.address}/api/openapi.json"),
        *("--checks", "not_a_server_error", "--phases", "coverage,fuzzing", "--max-redirects", "0"),
        *("--max-examples", str(examples), "--seed", "1", "--generation-database", "none"),
        *("--include-path-regex", paths, "--header", f"Authorization: Bearer {token or 'none'}"),
        cwd=folder,
        env={name: value for name, value in os.environ.items() if "proxy" not in name.lower()},
    )
    return await process.wait()


async def over_documents(folder: str, examples: int) -> int:
    model = fake_models(ScriptedModel(lambda _: 'E1 = echo("a")'))
    tools = [each for each in Shop().tools if getattr(each, "__name__", "") != "hang"]
    planhop = Planhop(
        Path(folder, "documents"), config={"server": {"limits": LIMITS}}, model=model, tools=tools
    )
    async with planhop, serving(planhop) as client:
        await upload(client, {"a.md": "The tower was built by Ada Marsh."})
        waiting = (await ask(client, plan='E1 = refund("A1")', conversation="c"))[0]["run_id"]
        draft = ReplyDraft(run_id=waiting, user="default", conversation="c", agent="a", request="b", text="c")
        await Internals.of(planhop).components.memory.drafts.save(Scope(), draft)
        return await fuzz(client, folder, examples, "^/(?!api/shop/|webhooks/)", {"path.run_id": waiting})


async def over_the_shop(folder: str, examples: int) -> int:
    model = fake_models(ScriptedModel(lambda _: "No.", capable=False))
    example = shutil.copytree(ROOT / "examples/shop", Path(folder, "example"), ignore=lambda *_: [".planhop"])
    # No generated request has the signature, so nothing is posted; the URL is a guard all the same.
    with (example / "planhop.toml").open("a") as settings:
        settings.write('\n[shop.instagram]\naccount = "1"\nurl = "unset:"\n')
    os.environ.update(dict.fromkeys(("INSTAGRAM_APP_SECRET", "INSTAGRAM_VERIFY_TOKEN"), secrets.token_hex()))
    planhop = Planhop(Path(folder, "shop"), config=example / "planhop.toml", model=model)
    async with planhop, serving(planhop, ServerSettings(limits=LIMITS)) as client:
        token = (await client.post("/api/shop/sessions", json={})).json()["token"]
        sent = await client.post(
            "/api/shop/messages", json={"text": "cancel my order"}, headers=bearer(token)
        )
        await followed(client, sent, "/api/shop", bearer(token))
        known = {"path.run_id": sent.json()["run_id"], "path.brand": "default"}
        return await fuzz(client, folder, examples, "^/(api/shop|api/staff|webhooks)/", known, token)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--examples", type=int, default=25, help="for each route, besides the edge cases")
    count = parser.parse_args().examples
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(max(asyncio.run(each(scratch, count)) for each in (over_documents, over_the_shop)))
