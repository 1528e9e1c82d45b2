"""How figures read, in the terminal and in the report alike."""

from collections.abc import Mapping

from planhop.evaluation.metrics import Metric
from planhop.evaluation.outcomes import OUTCOMES, Outcome
from planhop.evaluation.summary import Estimate

COUNT_HEADINGS = ("type", "questions", *OUTCOMES.values())


def count_rows(
    outcomes: Mapping[Outcome, int], by_type: Mapping[str, Mapping[Outcome, int]]
) -> list[list[str]]:
    """All questions, and then each type, under `COUNT_HEADINGS`."""
    return [
        [label, *(f"{count:,}" for count in (sum(counts.values()), *(counts[name] for name in OUTCOMES)))]
        for label, counts in (("all", outcomes), *by_type.items())
    ]


def shown(metric: Metric, value: float, *, signed: bool = False) -> str:
    """Shares are points out of 100."""
    digits = {"percent": 1, "count": 1, "tokens": 0, "seconds": 1 if abs(value) >= 1 else 2}[metric.unit]
    number = round(value * 100 if metric.unit == "percent" else value, digits)
    sign = "−" if number < 0 else "+" if signed and number else ""
    return f"{sign}{abs(number):,.{digits}f}"


def interval(metric: Metric, estimate: Estimate, *, signed: bool = False) -> str:
    """Empty when every question scored the same, which leaves a bootstrap with nothing to say."""
    if estimate.low == estimate.high:
        return ""
    return " to ".join(shown(metric, end, signed=signed) for end in (estimate.low, estimate.high))
