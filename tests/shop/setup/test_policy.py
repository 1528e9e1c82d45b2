"""The terms that a model reads in the help pages, and where `doctor` finds them against the rules."""

import pytest

from planhop import ScriptedModel
from planhop.shop.setup.policy import Excerpt, stated_terms
from tests.fakes import HashEmbedder, OverlapReranker

PAGE = "# Returns\n\nReturn it within 14 days, less a fee of $4.50. Sale is final. We ship to Canada.\n"
READ = [(1, "return_days", "14"), (1, "return_fee", "$4.50"), (2, "final_sale", ""), (3, "ships_to", "CA")]
RULES = {
    "return_days": 14,
    "return_fee": "4.50",
    "ships_to": ["Canada"],
    "return_rules": [{"tags": ["clearance"], "final_sale": True}],
}


def reading(*terms):
    lines = (f"{number} {term} {' | '.join(said)}" for number, term, *said in terms)
    return "\n".join(lines) or "none"


async def read(text, model):
    return await stated_terms([Excerpt("Help", text)], HashEmbedder(), OverlapReranker().score, model)


@pytest.mark.parametrize(
    ("sentence", "term", "value", "kept"),
    [
        ("You have 2 weeks.", "return_weeks", "2", ("return_days", "14")),
        ("You have 2 weeks.", "return_days", "14", None),
        ("Wir brauchen 3 bis 5 Tage.", "return_days", "5", None),
        ("You have thirty (30) days.", "return_days", "30", ("return_days", "30")),
        ("Das Etikett kostet 3,90 €.", "return_fee", "3.90", ("return_fee", "3.90")),
        ("We keep 15% of the price.", "return_fee", "15", ("return_percent", "15")),
        ("Refunds take 3 to 5 days.", "refund_takes", "3 to 5 days", ("refund_takes", "3 to 5 days")),
        ("Refunds come within 5 days.", "refund_takes", "within 5 days", ("refund_takes", "5 days")),
        ("Refunds take 3 to 5 days.", "refund_takes", "3 to 5 weeks", None),
        ("Wir liefern nach Frankreich und Belgien.", "ships_to", "FR BE", ("ships_to", "('BE', 'FR')")),
        ("We ship to the U.S. only.", "ships_to", "US", ("ships_to", "('US',)")),
        ("We ship to Canada.", "ships_to", "CA US", None),
        ("We ship to Canada and the EU.", "ships_to", "CA EU", None),
    ],
)
async def test_a_term_stands_only_if_its_sentence_bears_it_out(sentence, term, value, kept):
    found = await read(sentence, ScriptedModel(reading((1, term, value), (9, term, value))))
    assert [(each.kind, str(each.value)) for each in found] == ([kept] if kept else [])


async def test_a_small_model_reads_a_few_sentences_one_at_a_time():
    filler = " ".join(f"Our shop number {n} has a blue door." for n in range(300))
    wanted = "An item can be returned within 45 days."

    def reply(prompt):
        return reading((1, "return_days", "45")) if wanted in prompt.messages[-1].text else reading()

    model = ScriptedModel(reply, capable=False)
    (term,) = await read(f"{filler} {wanted}", model)
    assert (term.value, term.source.text) == (45, wanted)
    assert len(model.prompts) <= 12
    assert all("\n" not in prompt.messages[-1].text for prompt in model.prompts)


@pytest.fixture
def notes(make_app, tmp_path):
    async def found(reply, rules):
        (tmp_path / "returns.md").write_text(PAGE)
        config = {"shop": {"orders": rules}, "team": {"documents": {"help": [str(tmp_path / "returns.md")]}}}
        checks = await make_app(ScriptedModel(lambda prompt: reply), config=config).check()
        return [check for check in checks if "help pages" in check.text]

    return found


async def test_each_rule_that_differs_is_named_with_its_sentence_and_its_setting(notes):
    found = await notes(reading(*READ), {})
    settings = [check.mend.rpartition(".")[2] for check in found]
    assert settings == ["return_days", "return_fee", "return_rules", "ships_to"]
    assert "Return it within 14 days, less a fee" in found[0].text


async def test_rules_that_agree_pass_whatever_figure_the_model_adds(notes):
    (check,) = await notes(reading(*READ, (1, "return_days", "99")), RULES)
    assert check.state == "ok"


async def test_a_rule_for_some_items_does_not_keep_a_promise_for_all(notes):
    (check,) = await notes(reading(READ[0]), {"return_rules": [{"tags": ["sale"], "days": 14}]})
    assert "return_days is 30" in check.text


async def test_a_reading_that_fails_is_not_taken_for_agreement(notes):
    (check,) = await notes("no idea", RULES)
    assert "not compared" in check.text
