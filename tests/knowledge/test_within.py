from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import InputError
from planhop.knowledge.within import matcher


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
