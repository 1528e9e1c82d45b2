"""Makes this version's fixtures. It needs the PostgreSQL of `.ci/servers`.

python -m tests.release.remake [--afresh]
"""

import argparse
import asyncio
import json
import os
import shutil
import tempfile
import tomllib
from contextlib import chdir
from pathlib import Path

from planhop.cli import main as planhop
from planhop.core.plan_parse import parse_plan
from tests.integrations.kit import BORN
from tests.release import dumps
from tests.release.full_store import app_on, fill
from tests.servers import new_database

COMMAND = "python -m tests.release.remake"
QUESTIONS = json.dumps({"id": "1", "question": BORN, "answers": ["Leeds"], "support": ["mill.md", "ada.md"]})
EVERY_FORM = r"""
E1 = Who founded Alder Mill?
E2 = orders(customer=#E1, limit=2, late=true, note=null, sizes=["S", 1.5], where={"open": false})
E3 = stock(#E2[0].sku or #E2[-1].sku, "lot #{E1}0, not \#E1") if not #E2.paid
E4 = refund(order=#item.id) for each #E2 if #item.total >= 20 after #E3
"""


def remake(to):
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch, new_database() as url:
        folder = Path(scratch)
        for location in (folder / "store", url):
            held = asyncio.run(fill(location, folder))
            # The router's cache would be nine tenths of the dump.
            kept = "SELECT text FROM vectors ORDER BY text LIMIT 1"
            dumps.execute(location, "routing", f"DELETE FROM vectors WHERE text NOT IN ({kept})")
            dumps.dump(location, made := to / dumps.kind_of(location))
            (made / "held.json").write_text(json.dumps(held, indent=2) + "\n")
        (folder / "questions.jsonl").write_text(QUESTIONS)
        with chdir(folder):
            arguments = ["eval", "questions.jsonl", "--store", "store", "--out", "results"]
            assert planhop(arguments, build=lambda *_, **__: app_on(folder / "store")) == 0
        shutil.copytree(folder / "results/columns", to / "columns", ignore=shutil.ignore_patterns(".*"))
    (to / "plan.txt").write_text(f"{parse_plan(EVERY_FORM)}\n")


def main():
    parser = argparse.ArgumentParser(COMMAND, description="Makes this version's fixtures.")
    parser.add_argument("--afresh", action="store_true", help="replace them: only before they are released")
    # An editable install still tells the version that it was made at, whose fixtures must stay.
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    afresh, folder = parser.parse_args().afresh, dumps.FIXTURES / project["version"]
    if folder.exists() and not afresh:
        parser.error(f"{folder} exists; raise planhop's version, or give --afresh if it was never released")
    if "PLANHOP_TEST_POSTGRES" not in os.environ:
        parser.error('there is no PostgreSQL; start it with: eval "$(.ci/servers start postgres)"')
    with tempfile.TemporaryDirectory() as scratch:
        remake(made := Path(scratch, "made"))
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(made, folder)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
