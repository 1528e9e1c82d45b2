"""Adds what is new in the public surface to surface.txt. A line that is there is a promise, and stays.

python -m tests.release.pin [--afresh]
"""

import argparse
import asyncio
import hashlib
import sys
import tempfile
from pathlib import Path

from tests.release import cli_surface, dumps, json_surface
from tests.release.full_store import fill
from tests.release.python_surface import python_pins

COMMAND = "python -m tests.release.pin"
FILE = Path(__file__).with_name("surface.txt")


def surface(filled, scratch):
    """Today's lines. `filled` is a folder with the full store."""
    parts = {
        "command": cli_surface.command_pins(),
        "format": format_pins(),
        "mcp": json_surface.mcp_pins(scratch / "unused"),
        "output": cli_surface.output_pins(filled, scratch),
        "python": python_pins(),
        "record": json_surface.record_pins(),
        "route": json_surface.route_pins(scratch / "unused"),
        "setting": json_surface.setting_pins(),
    }
    return {f"{kind:8}{line}" for kind, lines in parts.items() for line in lines}


def format_pins():
    for kind, schemas in dumps.SCHEMAS.items():
        for schema in schemas:
            for version, statements in enumerate(schema.migrations, 1):
                digest = hashlib.sha256(" ".join(";".join(statements).split()).encode()).hexdigest()[:16]
                yield f"{kind} {schema.name} reaches version {version} by the statements {digest}"


def pinned(file=FILE):
    return set(file.read_text("utf-8").splitlines()) if file.exists() else set()


def broken(promised, today):
    """What to say of the promises that no longer hold, if there are any."""
    advice = "This breaks the promise to users of a released planhop. Put these back, and add beside them:"
    return "\n".join([advice, *sorted(promised - today)]) if promised - today else ""


def unpinned(promised, today):
    advice = f"These are new. If they are to be public for good, run `{COMMAND}`:"
    return "\n".join([advice, *sorted(today - promised)]) if today - promised else ""


def pin(today, file=FILE, *, afresh=False):
    promised = set() if afresh else pinned(file)
    file.write_text("".join(f"{line}\n" for line in sorted(promised | today)), "utf-8")
    return broken(promised, today)


def main():
    parser = argparse.ArgumentParser(COMMAND, description="Pins what is new in the public surface.")
    parser.add_argument(
        "--afresh", action="store_true", help="drop every promise: only before a first release"
    )
    afresh = parser.parse_args().afresh
    with tempfile.TemporaryDirectory() as scratch:
        filled = Path(scratch, "filled")
        asyncio.run(fill(filled / "store", filled))
        today = surface(filled, Path(scratch))
    print(f"{len(today - pinned())} new lines in {FILE}")
    sys.exit(pin(today, afresh=afresh) or None)


if __name__ == "__main__":
    main()
