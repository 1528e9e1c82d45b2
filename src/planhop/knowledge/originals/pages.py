"""A PDF's page as a picture. pdfium is not thread-safe and can hang or crash, so each page gets a process."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE

from planhop.core.record import Record
from planhop.knowledge.originals.files import NoOriginalError
from planhop.knowledge.originals.marking import Quote

_SECONDS = 30
_DRAW = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.drawing import main; main()"


class DrawnPage(Record):
    page: int
    pages: int
    width: int
    height: int
    png: str
    """In Base64."""
    marks: tuple[tuple[float, float, float, float], ...]
    """Where the quote stands: left, top, right and bottom, as shares of the picture."""
    marked: tuple[int, ...]
    """The pages that have marks. There are none if the quote was not found, as on a scan."""


async def draw_page(data: bytes, cited: int, quote: Quote, page: int | None, width: int) -> DrawnPage:
    """Without `page`, the one that the quote is on."""
    asked = {"cited": cited, "quote": quote, "page": page, "width": width, "seconds": _SECONDS}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", _DRAW, *sys.path, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        async with asyncio.timeout(_SECONDS):
            drawn, _ = await process.communicate(json.dumps(asked).encode() + b"\n" + data)
    except TimeoutError:
        raise NoOriginalError(f"the page was not drawn within {_SECONDS} s; download the file") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise NoOriginalError("the page is damaged or too complex to draw; download the file")
    return DrawnPage.model_validate_json(drawn)
