"""product_search: each of its actions is one search, which may change the one before it."""

from collections.abc import Collection, Sequence

from planhop.core.plan import HAND_OFF, Expression, Plan, single_step
from planhop.core.tool import Arguments, Tool
from planhop.roles.team.agent import Task
from planhop.roles.team.menu import FLAG, TEXT, TEXTS, Call
from planhop.shop.catalogue import actions
from planhop.shop.catalogue.actions import ALLERGY, CHANGE_OUTFIT, CHEAPER, MORE, QUIZ, REFINE, SIMILAR
from planhop.shop.catalogue.allergies import noting_tool
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.search import FIND, Search
from planhop.shop.catalogue.size_chart import SizeChart
from planhop.shop.catalogue.values import CALL_LIST, REFINES, refining, text, tidied
from planhop.shop.catalogue.visit import OUTFITS, SEARCH, last_call, last_shown, plan_of, product_tool

_PARAMETERS = {
    **actions.SEARCH_PRODUCTS.parameters,
    **dict.fromkeys(("title", "like"), TEXT),
    **dict.fromkeys(("cheaper", "more", "quiz"), FLAG),
    "freed": TEXTS,
    REFINES: CALL_LIST,
}


class Finder:
    actions = (actions.SEARCH_PRODUCTS, REFINE, CHEAPER, MORE, SIMILAR, QUIZ, ALLERGY)

    def __init__(self, catalogue: Catalogue, chart: SizeChart, colleagues: Collection[str]) -> None:
        self._catalogue, self._colleagues = catalogue, colleagues
        search = product_tool(
            SEARCH, FIND, "Finds products.", _PARAMETERS, Search(catalogue, chart), catalogue
        )
        self.tools: list[Tool] = [search, noting_tool(catalogue.facts)]

    async def is_a_title(self, message: str) -> bool:
        return bool((await self._catalogue.at_hand()).titled(message))

    async def shortcut(self, task: Task) -> Call | None:
        titled = (await self._catalogue.at_hand()).titled(task.request)
        return Call(FIND, {"title": titled[0].title}) if titled else None

    async def steps(self, calls: Sequence[Call], task: Task) -> Plan:
        if [each.name for each in calls] == [CHEAPER.name] and self._follows_an_outfit(task):
            change: Expression = {CHANGE_OUTFIT.name: {"cheaper": True}}
            return single_step(HAND_OFF, agent=OUTFITS, reason="it is about the outfit", calls=[change])
        shown, notes = last_shown(task, self._catalogue), []
        searches: list[Arguments] = []
        for call in calls:
            # What the tool has itself asked for is as it should be.
            given = (
                call.arguments
                if call.arguments.keys() & {"title", "quiz", REFINES}
                else tidied(call.arguments)
            )
            if call.name == ALLERGY.name:
                notes.append(Call(call.name, given))
            elif call.name in (REFINE.name, CHEAPER.name, MORE.name):
                if call.name != REFINE.name:
                    given = {"cheaper" if call.name == CHEAPER.name else "more": True}
                    given |= {} if searches and "like" not in searches[-1] else shown
                searches.append(refining(searches.pop() if searches else last_call(task, FIND), given))
            elif call.name == SIMILAR.name:
                like = text(given, "product")
                searches.append({"like": like, **shown} if like else {"more": True, **shown})
            else:
                quiz: Arguments = {"quiz": True} if call.name == QUIZ.name else {}
                searches.append({**given, **quiz, **(shown if "goes_with" in given else {})})
        return plan_of((Call(FIND, each) for each in searches), first=notes)

    def _follows_an_outfit(self, task: Task) -> bool:
        tools = [each.name for each in task.earlier if each.name in (FIND, actions.BUILD_OUTFIT.name)]
        return OUTFITS in self._colleagues and tools[-1:] == [actions.BUILD_OUTFIT.name]
