from datetime import date
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import InputError
from planhop.knowledge.within import Within, as_within, matcher


@given(st.lists(st.text("ab/*?[]", min_size=1, max_size=5), max_size=3), st.text("ab/[]", max_size=8))
def test_many_globs_match_as_each_would_alone(globs, path):
    def alone(glob):
        glob = glob.strip("/")
        wild = "*/" + glob.replace("**/", "*")
        literal = f"/{glob}/" in f"/{path}/"
        return literal or fnmatchcase(f"/{path}", wild) or fnmatchcase(f"/{path}", f"{wild}/*")

    assert matcher("path", tuple(globs))(path) == any(map(alone, globs))


async def test_a_dictionary_serves_as_a_filter(make_app, write):
    app = make_app(lambda _: "")
    for year in (2021, 2022):
        await app.add(write(f"{year}.txt", "Sales rose."), metadata={"year": year})
    within = {"where": {"year": 2022}}
    assert [each.metadata["year"] for each in await app.search("sales", within=within)] == ["2022"]
    answer = await app.ask("Sales?", strategy="oneshot", within=within)
    assert (await app.events(answer.run_id))[0].within == {"where": {"year": ["2022"]}}
    with pytest.raises(InputError, match="no part 'were'; did you mean 'where'"):
        await app.search("sales", within={"were": {}})
    with pytest.raises(InputError, match=r"within\.where is wrong"):
        await app.search("sales", within={"where": "2022"})


DAYS = st.dates(date(2020, 11, 1), date(2023, 2, 1))
PRECISIONS = st.sampled_from([0, 1, 2, 3])


@given(DAYS, DAYS, PRECISIONS, DAYS, PRECISIONS, st.sampled_from(["", "T23:59:00Z", " 08:00"]))
def test_a_range_holds_the_whole_of_both_its_ends(day, first, first_parts, last, last_parts, time):
    ends = [
        "-".join(str(end).split("-")[:parts]) for end, parts in ((first, first_parts), (last, last_parts))
    ]
    is_after = day.timetuple()[:first_parts] >= first.timetuple()[:first_parts]
    is_before = day.timetuple()[:last_parts] <= last.timetuple()[:last_parts]
    assert matcher("date", ("..".join(ends),))(f"{day}{time}") == (any(ends) and is_after and is_before)


def test_a_year_is_in_any_range_that_touches_it_and_other_values_are_in_none():
    values = ["2020", "2021", "2022-06", "2022-07", "20215", "2021 report", "soon"]
    assert [*filter(matcher("year", ("2021-12-31 .. 2022-06-01",)), values)] == ["2021", "2022-06"]


@pytest.mark.parametrize(
    ("where", "fault"),
    [
        ({"year": "2023..2021"}, "ends before it starts"),
        ({"sent": "2022-02-30.."}, "is not a range of dates"),
        ({"sent": "1/2/2021..3/4/2022"}, "is not a range of dates"),
        ({"Date": "May..June"}, "is not a range of dates"),
        ({"date": "2022-13"}, "is not a date"),
        ({"date": ".."}, "is not a range of dates"),
        ({"date": [f"{year}.." for year in range(1900, 2000)]}, "at most 32"),
    ],
)
def test_a_bad_range_is_refused_but_still_reads_from_a_journal(where, fault):
    with pytest.raises(InputError, match=fault):
        as_within({"where": where})
    assert Within.model_validate({"where": where}).where


def test_other_values_may_have_two_dots():
    where = {"title": ("2023..2021",), "path": ("../2021",), "sizes": ("1..5", "wait..")}
    assert as_within({"where": where}).where == where
    assert matcher("sizes", where["sizes"])("1..5")


async def test_a_step_narrows_a_range_and_never_widens_it(make_app, write):
    app = make_app(lambda _: "Not found")
    for year in range(2020, 2024):
        await app.add(write(f"{year}.txt", f"Sales rose by {year - 2000}."), metadata={"year": year})

    async def read(years):
        plan = f'E1 = search("sales", where={{"year": "{years}"}})'
        answer = await app.ask("Sales?", plan=plan, within={"where": {"year": "..2022"}})
        [outcome, *_] = (each.outcome for each in await app.events(answer.run_id) if hasattr(each, "outcome"))
        return sorted(each.document[-8:-4] for each in outcome.evidence) or outcome.note

    assert await read("2021..") == ["2021", "2022"]
    assert "ends before it starts" in await read("2022..2021")
