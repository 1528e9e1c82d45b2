"""What the rules can't see, with the real entailment model."""

import pytest

from planhop.core.evidence import Evidence
from planhop.guards.verify.grounder import Grounder
from planhop.models.library import Models
from planhop.models.settings import ModelSettings

EVIDENCE = [
    Evidence(
        document="founder.md",
        title="Ines Varga",
        text="Ines Varga is a Hungarian engineer. She was born in Szeged in 1961. "
        "She founded Norvik in 1994.",
    ),
    Evidence(
        document="report.md",
        title="Norvik annual report",
        text="Norvik makes heat pumps and is headquartered in Bergen. Norvik acquired Alder Systems in 2019. "
        "Revenue rose to $48 million because of strong demand in Poland. The Tartu plant closed in March.",
    ),
    Evidence(
        document="returns.md",
        title="Returns",
        text="Unused items can be returned within 30 days. Shipping is free for members. "
        "Refunds go to the original payment method.",
    ),
]
RIGHT = [
    "Norvik was founded by Ines Varga.",
    "The founder of Norvik was born in Szeged.",
    "Varga started Norvik in 1994.",
    "Ines Varga's birthplace is Szeged.",
    "Ines Varga is from Hungary.",
    "Norvik is based in Bergen.",
    "Norvik manufactures heat pumps.",
    "Norvik bought Alder Systems in 2019.",
    "Strong demand in Poland lifted revenue to $48 million.",
    "The plant in Tartu shut down in March.",
    "You have 30 days to send back unused items.",
    "Members get free shipping.",
]
WRONG = [
    "Ines Varga died in Szeged.",
    "Ines Varga is a dentist.",
    "Varga sold Norvik in 1994.",
    "Holm founded Norvik in 1994.",
    "Norvik makes bicycles.",
    "Alder Systems acquired Norvik in 2019.",
    "Revenue rose to $48 million because of tax cuts.",
    "Demand in Poland was weak.",
    "The Tartu plant opened in March.",
    "Used items can be returned within 30 days.",
    "Refunds are paid as store credit.",
]


@pytest.mark.real_models
async def test_paraphrases_pass_and_changed_meanings_fail():
    models = Models(ModelSettings())
    try:
        grounder = Grounder(models.entailer)
        passed = [each for each in RIGHT + WRONG if (await grounder.check(each, EVIDENCE)).supported]
    finally:
        await models.close()
    assert passed == RIGHT
