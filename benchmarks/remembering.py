"""How well a team proposes the messages that tell something about their user.

    python benchmarks/remembering.py benchmarks/questions/personal.heldout.tsv

The messages are model-written and model-labelled, apart from the built-in examples.
"""

import asyncio
import sys
from pathlib import Path

from planhop.models.library import Models
from planhop.models.settings import ModelSettings
from planhop.roles.team.personal import PersonalGate


async def main(file: Path) -> None:
    models = Models(ModelSettings(threads=1))
    gate = PersonalGate(models.embedder)
    rows = [line.split("\t") for line in file.read_text("utf-8").splitlines()]
    for label in dict.fromkeys(label for label, _ in rows):
        messages = [message for own, message in rows if own == label]
        proposed = [message for message in messages if await gate.telling(message)]
        print(f"{label}: {len(proposed)} of {len(messages)} proposed")
        for message in messages:
            if (message in proposed) != (label == "tells"):
                print(f"    wrong: {message}")
    await models.close()


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
