"""The page's graph layout, against what the engine can write."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.asyncio(loop_scope="session")

LAY_OUT = """async (steps) => (await import("/assets/app/layout.js")).layOut(steps).map((layer) =>
    layer.map(({ id, lane, from }) => ({ id, lane, from: from.map((slot) => [slot.id, slot.depth]) })))"""


@st.composite
def plans(draw):
    names = [f"E{number}" for number in range(draw(st.integers(1, 8)))]
    return [
        {"id": name, "needs": [earlier for earlier in names[:place] if draw(st.booleans())]}
        for place, name in enumerate(names)
    ]


async def test_any_plan_keeps_its_edges(visit):
    page, loop = (await visit()).page, asyncio.get_running_loop()

    def in_page(script, argument):
        return asyncio.run_coroutine_threadsafe(page.evaluate(script, argument), loop).result()

    @given(plans())
    def edges_join_neighbouring_layers(steps):
        layers = in_page(LAY_OUT, steps)
        drawn = {
            slot["id"]: [name for name, _ in slot["from"]]
            for layer in layers
            for slot in layer
            if not slot["lane"]
        }
        assert drawn == {step["id"]: step["needs"] for step in steps}
        assert all(
            at == depth - 1 for depth, layer in enumerate(layers) for slot in layer for _, at in slot["from"]
        )

    await asyncio.to_thread(edges_join_neighbouring_layers)
