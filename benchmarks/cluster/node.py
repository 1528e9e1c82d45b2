"""The `planhop` command, with tools that pay through the bank. Its first argument is the settings."""

import json
import sys

import httpx

from benchmarks.server_load import Instant
from planhop import Planhop, tool
from planhop.cli import main
from planhop.models.library import Models
from planhop.models.settings import ModelSettings


def build(*_, **__):
    config = json.loads(sys.argv[1])
    bank = httpx.AsyncClient(base_url=config.pop("bank"), trust_env=False, verify=False, timeout=30)

    async def amount_due(order: int) -> int:
        """What an order's customer is owed."""
        return (await bank.get(f"/due/{order}")).json()

    async def pay(order: int, amount: int) -> str:
        """Pays an order's customer."""
        (await bank.post(f"/payments/{order}")).raise_for_status()
        return f"Order {order} was paid {amount}."

    async def was_paid(order: int, amount: int) -> str | None:
        return f"Order {order} was paid {amount}." if (await bank.get(f"/payments/{order}")).json() else None

    writes = [tool(pay, name=name, writes=True, read_back=was_paid) for name in ("refund", "credit")]
    encoders = dict.fromkeys(["embedder", "reranker", "entailer"], Instant())
    models = Models(ModelSettings(**config["models"]), **encoders)
    return Planhop(config=config, model=models, tools=[amount_due, *writes])


if __name__ == "__main__":
    sys.exit(main(sys.argv[2:], build=build))
