import json

import pytest

from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.knowledge.fusion import rank_titles
from planhop.knowledge.passage import Passage
from planhop.knowledge.queries import Glossary
from planhop.knowledge.within import Within, path_matches
from tests.fakes import OverlapReranker

pytestmark = pytest.mark.both_stores

SCOPE = Scope()
GLOSSARY = {"capex": ["capital expenditures"], "FY22": ["fiscal 2022"], "Acme": ["ACM"], "C++": ["cpp"]}


async def test_an_empty_store_query_or_collection_says_what_to_do(knowledge, write):
    with pytest.raises(InputError, match="planhop add"):
        await knowledge.search("anything", SCOPE)
    await knowledge.add(write("a.txt", "Alpha."), SCOPE, collection="manuals")
    with pytest.raises(InputError, match="query is empty"):
        await knowledge.search(" ", SCOPE)
    with pytest.raises(InputError, match="did you mean 'manuals'"):
        await knowledge.search("alpha", SCOPE, within=Within(collections="manual"))


async def test_the_reranker_reads_title_and_headings(knowledge, write):
    write("a.md", "# Kettle\n\n## Warranty\n\nTwo years.\n\n## Power\n\nTwo kilowatts.")
    write("b.md", "# Toaster\n\n## Warranty\n\nOne year.")
    await knowledge.add(["a.md", "b.md"], SCOPE)
    best, second = await knowledge.search("kettle warranty", SCOPE, k=2)
    assert (best.document, best.text, best.location) == ("a.md", "Two years.", "Kettle > Warranty")
    assert best.score > second.score


@pytest.mark.parametrize(
    "query", ['"', "a AND", "NEAR(x y)", "body:*", "-^", "the", "\0", "\udcff", "x " * 5000]
)
async def test_a_query_is_only_ever_text(knowledge, write, query):
    await knowledge.add(write("a.txt", "Alpha."), SCOPE)
    assert len(await knowledge.search(query, SCOPE)) == 1


async def test_a_named_title_brings_its_opening_passage(knowledge, write):
    rows = [
        {"id": n, "title": f"Review {n}", "text": "Who directed Harbour? Harbour was directed well."}
        for n in range(60)
    ]
    rows.append(
        {"id": "film", "title": "Harbour (1999 film)", "text": "A drama by Ann Lee, shot on many coasts."}
    )
    await knowledge.add(write("rows.jsonl", "\n".join(map(json.dumps, rows))), SCOPE)
    assert "film" in [p.document for p in await knowledge.candidates("Who directed Harbour?", SCOPE, depth=5)]


def test_only_the_longest_title_and_no_common_noun_counts_as_named():
    openings = {key: [Passage(id=key, document=key, text="")] for key in ("director", "red", "red river")}
    assert [p.id for p in rank_titles("Who is the director of Red River?", openings)] == ["red river"]


def test_the_glossary_works_both_ways_on_whole_words():
    glossary = Glossary(GLOSSARY)
    assert (
        glossary.expand("CAPEX in fiscal  2022, C++")
        == "CAPEX (capital expenditures) in fiscal  2022 (FY22), C++ (cpp)"
    )
    assert glossary.expand("capexes in FY220") == "capexes in FY220"
    assert Glossary({}).expand("plain") == "plain"


async def test_a_search_uses_the_glossary(open_knowledge, write):
    knowledge = open_knowledge(glossary=GLOSSARY)
    await knowledge.add([write("a.txt", "Wages rose."), write("b.txt", "Capital expenditures rose.")], SCOPE)
    best, other = await knowledge.search("capex", SCOPE)
    assert best.text == "Capital expenditures rose." and best.score > other.score


@pytest.mark.parametrize(
    ("glob", "matches"),
    [
        ("*.PDF", True),
        ("acme", True),
        ("acme/**/*.pdf", True),
        ("./docs/*", True),
        ("q[1].pdf", True),
        ("cme/*", False),
    ],
)
def test_path_globs(glob, matches):
    assert path_matches(glob, "docs/acme/q[1].pdf") is matches


@pytest.fixture
async def filings(open_knowledge, write):
    companies = {"acme": "Acme", "bolt": "Bolt Inc.", "a": "A"}
    rules = {f"{name}-*": {"company": company} for name, company in companies.items()}
    rules |= {f"*-{year}.txt": {"year": year} for year in (2021, 2022)}
    knowledge = open_knowledge(glossary=GLOSSARY, metadata=rules)
    for name in ("acme-2021", "acme-2022", "bolt-2022", "a-2021", "notes"):
        write(f"docs/{name}.txt", f"Revenue as told in {name}.")
    await knowledge.add("docs", SCOPE)
    return knowledge


@pytest.mark.parametrize(
    ("question", "read"),
    [
        ("Acme's revenue in 2021?", "acme-2021 notes"),
        ("ACM revenue in FY22?", "acme-2022 notes"),
        ("Revenue of Acme and bolt in FY2022?", "acme-2022 bolt-2022 notes"),
        ("Bolt's revenue in 2021?", "bolt-2022 notes"),
        ("Acme and Bolt in 2021?", "acme-2021 acme-2022 bolt-2022 notes"),
        ("Revenue at A?", "a-2021 notes"),
        ("A question on a revenue?", "a-2021 acme-2021 acme-2022 bolt-2022 notes"),
    ],
)
async def test_a_question_narrows_to_what_it_names(filings, question, read):
    found = await filings.candidates(question, SCOPE, within=await filings.narrow(question, SCOPE))
    assert sorted(passage.title for passage in found) == read.split()


async def test_narrowing_keeps_the_callers_filter_and_never_leaves_nothing(filings):
    within = Within(documents="docs/bolt-2022.txt")
    assert await filings.narrow("Acme in 2021?", SCOPE, within) == within


async def test_fields_follow_the_store(filings):
    assert await filings.fields(SCOPE) == {"company": ["A", "Acme", "Bolt Inc."], "year": ["2021", "2022"]}
    await filings.remove("docs/a-2021.txt", SCOPE)
    assert (await filings.fields(SCOPE))["company"] == ["Acme", "Bolt Inc."]
    assert await filings.fields(Scope(brand="other")) == {}


async def test_an_exact_match_in_chinese_is_not_buried_by_the_reranker(open_knowledge, write, monkeypatch):
    async def prefers_english(self, query, texts):
        return [-3.0 if text.isascii() else -4.0 for text in texts]

    monkeypatch.setattr(OverlapReranker, "score", prefers_english)
    knowledge = open_knowledge()
    for number in range(12):
        write(f"docs/en-{number}.txt", f"Holidays are agreed in meeting {number}.")
    write("docs/canteen.txt", "食堂每天中午十二点开门。")
    write("docs/leave.txt", "员工每年享有十五天带薪年假。")
    await knowledge.add("docs", SCOPE)
    assert (await knowledge.search("带薪年假", SCOPE))[0].document == "docs/leave.txt"


async def test_copies_of_one_text_count_once_and_crowd_out_nothing(knowledge, write):
    for number in range(60):
        write(f"docs/copy-{number}.md", "# Leave\n\nAnnual leave is 25 days.")
    write("docs/new.md", "# Changes\n\nFrom May, leave rises to 28 days.")
    await knowledge.add("docs", SCOPE)
    found = await knowledge.search("annual leave", SCOPE)
    assert [each.text for each in found] == ["Annual leave is 25 days.", "From May, leave rises to 28 days."]


async def test_the_row_that_a_query_names_comes_before_those_that_only_share_its_words(
    knowledge, write, monkeypatch
):
    async def favour_the_wordy(self, query, texts):
        return [3.0 * ("depot" in text) for text in texts]

    monkeypatch.setattr(OverlapReranker, "score", favour_the_wordy)
    kinds = [f"Stock total lost at depot {number}" for number in range(10)]
    rows = "".join(f"| {label} | {number} |\n" for number, label in enumerate([*kinds, "Total stock^(a)"]))
    await knowledge.add(write("a.md", f"| Item | Crates |\n|---|---|\n{rows}"), SCOPE)
    assert (await knowledge.search("total stock", SCOPE))[0].label == "Total stock^(a)"
    assert (await knowledge.search("total stock lost at depot 7", SCOPE))[0].label == kinds[7]
