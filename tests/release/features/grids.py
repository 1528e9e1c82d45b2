from planhop.app.api import Internals
from planhop.app.grids import Grids

QUESTION = "Where was Ada Quill born?"


async def fill(app):
    await app.grid(QUESTION, within={"documents": "notes/ada.md"})


async def check(app):
    internals = Internals.of(app)
    grids = Grids(internals.components, internals.scope)
    [saved] = await grids.saved(10)
    [row] = (await grids.read(saved)).rows
    assert (saved.questions, row.cells[0].value) == ((QUESTION,), "Leeds")
