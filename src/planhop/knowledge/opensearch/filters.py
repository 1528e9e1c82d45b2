"""A `Within` as filters on the labels of passages."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from planhop.knowledge.opensearch.remote import Clause
from planhop.knowledge.opensearch.rows import label
from planhop.knowledge.within import Within, matcher

_MOST_TERMS = 60_000
"""OpenSearch takes 65,536 in one clause."""


def filters_for(within: Within, values: Mapping[str, Collection[str]]) -> list[Clause]:
    """`values` are the store's, by field. They are matched here, just as they are in every other index."""

    def having(field: str, wanted: Sequence[str]) -> Clause:
        field = field.lower()
        matching = filter(matcher(field, tuple(wanted)), values.get(field, ()))
        return _any(label("value", field, value) for value in matching)

    filters = [having(field, wanted) for field, wanted in within.where.items()]
    for field, wanted in within.about.items():
        lacking = _not(_any([label("field", field.lower())]))
        filters.append({"bool": {"should": [having(field, wanted), lacking]}})
    if within.collections:
        filters.append(_any(label("collection", name) for name in within.collections))
    if within.documents:
        filters.append(_any(label("document", name) for name in within.documents))
    if within.without:
        filters.append(_not(_any(label("document", name) for name in within.without)))
    return filters


def _any(labels: Iterable[str]) -> Clause:
    listed = list(labels)
    parts = [listed[start : start + _MOST_TERMS] for start in range(0, len(listed), _MOST_TERMS)]
    return {"bool": {"should": [{"terms": {"labels": part}} for part in parts or [[]]]}}


def _not(clause: Clause) -> Clause:
    return {"bool": {"must_not": clause}}
