"""The world outside the cluster: a model that can throttle and hang, and a bank that pays each request."""

import asyncio
import json
import re
from collections import Counter

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

PAYING_SECONDS = 0.15
"""Before the money moves, and as long again before the bank says so."""


class Outside:
    def __init__(self, planning: float):
        self.payments, self.model_faults = Counter(), Counter()
        self.mood = "well"
        self._planning = planning
        self.app = Starlette(
            routes=[
                Route("/v1/chat/completions", self._chat, methods=["POST"]),
                Route("/due/{order:int}", self._due),
                Route("/payments/{order:int}", self._payments, methods=["GET", "POST"]),
            ]
        )

    async def _chat(self, request):
        asked = (await request.json())["messages"][-1]["content"]
        if self.mood != "well":
            self.model_faults[self.mood] += 1
        if self.mood == "throttles":
            return JSONResponse({"error": {"message": "slow down"}}, 429, {"Retry-After": "1"})
        if self.mood == "hangs":
            while not await request.is_disconnected():
                await asyncio.sleep(1)
            return Response(status_code=504)
        use, order = re.findall(r"Please (refund|credit) order (\d+)", asked)[-1]
        plan = f"E1 = amount_due({order})\nE2 = {use}({order}, #E1)"
        text = await asyncio.sleep(self._planning, plan)
        choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        chunk = {
            "id": "c",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "m",
            "choices": [choice],
        }
        return Response(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", media_type="text/event-stream")

    async def _due(self, _):
        return JSONResponse(40)

    async def _payments(self, request):
        order = request.path_params["order"]
        if request.method == "POST":
            await asyncio.sleep(PAYING_SECONDS)
            self.payments[order] += 1
            await asyncio.sleep(PAYING_SECONDS)
        return JSONResponse(self.payments[order])
