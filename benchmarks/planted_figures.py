"""Changes one digit of a figure in each cited line of real answers, and counts how many the check catches.

python benchmarks/planted_figures.py RESULTS/columns/*.jsonl
"""

import json
import random
import re
import sys
from pathlib import Path

from planhop import Answer
from planhop.guards.citations import Checker, Claim
from planhop.guards.numbers import figures_in

MARK = re.compile(r" ?\[(\d+)\]")


def planted(text, chance):
    figure = chance.choice(figures_in(text))
    place = chance.choice([at for at in range(*figure.span) if text[at].isdigit()])
    return text[:place] + chance.choice([d for d in "123456789" if d != text[place]]) + text[place + 1 :]


def claims(answer):
    """Each with all that was read of the pages that it cites, which is what its model's ids stood for."""
    places = {each.number: (each.document, each.page) for each in answer.citations}
    for line in re.split(r"\n|\||(?<=\]\.) ", answer.answer):
        text = re.sub(r"^\s*\d+\. ", "", MARK.sub("", line))
        cited = {places.get(int(number)) for number in MARK.findall(line)}
        if cited and figures_in(text):
            yield text, [[each for each in answer.evidence if (each.document, each.page) in cited]]


def main(files):
    chance, tried, caught = random.Random(1), 0, 0
    for row in (json.loads(line) for file in files for line in Path(file).read_text("utf-8").splitlines()):
        if (
            "attempt" in row
            and (answer := Answer.model_validate(row["attempt"]["answer"])).status == "answered"
        ):
            for text, cited in claims(answer):
                if not Checker(answer.evidence, row["question"]).check(Claim(text, cited)).faults:
                    wrong = Claim(planted(text, chance), cited)
                    tried += 1
                    caught += bool(Checker(answer.evidence, row["question"]).check(wrong).faults)
    print(f"{caught} of {tried} planted figures were caught")


if __name__ == "__main__":
    main(sys.argv[1:])
