"""Teaching a shop, and its checks. Staff may look, and save and run checks. The rest takes an admin."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Annotated, Literal, TypeVar

from fastapi import Query, Request
from pydantic import Field, StringConstraints

from planhop.app.api import Internals, Planhop
from planhop.app.checks_api import LONGEST_NAME, Changes, Checks
from planhop.app.teaching_api import ToCorrect
from planhop.core.errors import PlanhopError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.knowledge.index import Page, StoredDocument, StoredFile
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.report import AddReport, OnProgress
from planhop.server.access import Admin, Caller, Staff, gate_of
from planhop.server.api.bodies import Body, Name, routes
from planhop.server.runs import runs_of
from planhop.shop.checks.store import NewCheck, SavedCheck, Trial
from planhop.shop.support.help_pages import HELP
from planhop.shop.teaching.store import Guidance, Struck, TaughtAnswer
from planhop.shop.teaching.teaching import LONGEST, MOST, HelpPage, OpenPage, Overlap, Teaching

router = routes("/api/staff", "teaching")

D = TypeVar("D", StoredDocument, StoredFile)
_ALL = 2**31

PageName = Annotated[str, Query(min_length=1, max_length=4096, description="As it is listed or cited.")]
_Question = Annotated[str, StringConstraints(max_length=LONGEST["question"])]
_Answer = Annotated[str, StringConstraints(max_length=LONGEST["answer"])]


class Overview(Record):
    answers: tuple[TaughtAnswer, ...]
    guidance: tuple[Guidance, ...]
    pages: tuple[HelpPage, ...]
    small_model: bool
    """The model that reads shoppers' messages is a small one, which is given no guidance."""


class Probing(Body):
    question: _Question
    answer: _Answer = ""


class Answering(Body):
    type: Literal["answer"] = "answer"
    question: _Question
    answer: _Answer
    corrects: Annotated[list[Struck], Field(max_length=MOST["sentences"])] | None = None
    """By default, the likely overlaps."""
    run_id: Name | None = None
    replaces: Name | None = None

    async def teach(self, planhop: Planhop) -> TaughtAnswer:
        return await planhop.teaching.answer(
            self.question, self.answer, corrects=self.corrects, run_id=self.run_id, replaces=self.replaces
        )


class Guiding(Body):
    type: Literal["guidance"] = "guidance"
    text: Annotated[str, StringConstraints(max_length=LONGEST["guidance"])]
    replaces: Name | None = None

    async def teach(self, planhop: Planhop) -> Guidance:
        return await planhop.teaching.guide(self.text, replaces=self.replaces)


class Revising(Body):
    type: Literal["page"] = "page"
    name: Annotated[str, StringConstraints(min_length=1, max_length=4096)]
    text: Annotated[str, StringConstraints(max_length=LONGEST["page"])]
    seen: float | None = None
    """The page's `at` when you read it. A later change is then not overwritten."""

    async def teach(self, planhop: Planhop) -> None:
        await planhop.teaching.edit_page(self.name, self.text, seen=self.seen)


class Saving(Body):
    run_id: Name
    name: Annotated[str, StringConstraints(max_length=LONGEST_NAME)] = ""


class Trying(Body):
    draft: Annotated[Answering | Guiding | Revising, Field(discriminator="type")] | None = None
    """It is taught to the copy alone."""


class Accepting(Body):
    run: Name
    """The id of the run whose replies you have read."""


class CheckList(Record):
    checks: tuple[SavedCheck, ...]
    run: Trial | None


@router.get("/teaching")
async def list_taught(caller: Staff) -> Overview:
    teaching = caller.planhop.teaching
    return Overview(
        answers=tuple(await teaching.answers()),
        guidance=tuple(await teaching.guidance()),
        pages=tuple(await teaching.pages()),
        small_model=not caller.components.chat("planner").capable,
    )


@router.get("/teaching/runs/{run_id}")
async def get_reply_to_correct(run_id: Name, caller: Staff) -> ToCorrect:
    return await caller.planhop.teaching.to_correct(run_id)


@router.post("/teaching/overlaps")
async def find_overlaps(body: Probing, caller: Staff, request: Request) -> list[Overlap]:
    """The sentences of the help pages that an answer may correct."""
    async with gate_of(request).searches[caller.scope]:
        return await caller.planhop.teaching.overlaps(body.question, body.answer)


@router.post("/teaching/answers")
async def teach_answer(body: Answering, caller: Admin) -> TaughtAnswer:
    return await body.teach(caller.planhop)


@router.post("/teaching/guidance")
async def give_guidance(body: Guiding, caller: Admin) -> Guidance:
    return await body.teach(caller.planhop)


@router.delete("/teaching/items/{item_id}", status_code=204)
async def remove_taught(item_id: Name, caller: Admin) -> None:
    """An answer, or a piece of guidance."""
    await caller.planhop.teaching.remove(item_id)


@router.get("/teaching/page")
async def get_help_page(name: PageName, caller: Staff) -> OpenPage:
    return await caller.planhop.teaching.page(name)


@router.post("/teaching/page", status_code=204)
async def edit_help_page(body: Revising, caller: Admin) -> None:
    await body.teach(caller.planhop)


@router.delete("/teaching/page", status_code=204)
async def remove_help_page(name: PageName, caller: Admin) -> None:
    await caller.planhop.teaching.remove_page(name)


@router.delete("/teaching/change", status_code=204)
async def restore_help_page(name: PageName, caller: Admin) -> None:
    """Brings the page back as its file has it."""
    await caller.planhop.teaching.restore_page(name)


@router.get("/checks")
async def list_checks(caller: Staff) -> CheckList:
    """With the last run, as far as it has come."""
    store = _checks(caller).store
    return CheckList(checks=tuple(await store.checks()), run=await store.trial())


@router.get("/checks/runs/{run_id}")
async def preview_check(run_id: Name, caller: Staff) -> NewCheck:
    """That run's conversation as it would be saved."""
    return await _checks(caller).made_from(run_id)


@router.post("/checks")
async def save_check(body: Saving, caller: Staff) -> NewCheck:
    return await caller.planhop.checks.save(body.run_id, name=body.name)


@router.post("/checks/run", status_code=202)
async def run_checks(body: Trying, caller: Staff, request: Request) -> Trial:
    """They run in a copy of the shop, and go on if the client leaves."""
    checks, changes = _checks(caller), Changes()
    if draft := body.draft:
        draft = draft.model_copy(update={"run_id": None})  # the copy has no runs
        words = {"answer": "a new answer", "guidance": "new guidance", "page": "an edited page"}[draft.type]
        changes = Changes(f"{words} that shoppers don't get yet", prepare=draft.teach)

    async def carry_out() -> None:
        with suppress(PlanhopError):  # the run itself says why
            await checks.carry_out(trial, changes)

    runs_of(request).require_room()
    trial = await checks.begin(changes)
    runs_of(request).spawn(carry_out())
    return trial


@router.delete("/checks/run", status_code=204)
async def stop_checks(caller: Staff) -> None:
    store = _checks(caller).store
    if trial := await store.trial():
        await store.note(trial.id, state="stopped")


@router.post("/checks/{check_id}/accept", status_code=204)
async def accept_replies(check_id: Name, body: Accepting, caller: Admin) -> None:
    await _checks(caller).store.accept(check_id, caller.scope.user, body.run)


@router.delete("/checks/{check_id}", status_code=204)
async def remove_check(check_id: Name, caller: Admin) -> None:
    await caller.planhop.checks.remove(check_id)


async def add_uploads(
    files: Sequence[Supplied], caller: Caller, collection: str, on_progress: OnProgress
) -> AddReport:
    """Among a shop's help pages, each takes the place of the page that has its file name."""
    components, teaching = caller.components, await _help_pages(caller, collection)
    report = await components.knowledge.add(
        files,
        caller.scope,
        collection=collection,
        on_progress=on_progress,
        workers=components.indexers,
        wait=False,
    )
    if teaching is None:
        return report
    notes = await teaching.take_uploads((*report.added, *report.updated, *report.unchanged))
    return report.model_copy(update={"warnings": (*report.warnings, *notes)})


async def removed_for_good(document: str, caller: Caller, collection: str | None) -> bool:
    """False unless it is one of a shop's help pages, whose file would bring it back."""
    teaching = await _help_pages(caller, collection or HELP)
    return teaching is not None and await teaching.remove_document(document)


async def in_use(
    listing: Callable[[Scope, Sequence[str], int, int], Awaitable[Page[D]]],
    caller: Caller,
    among: Sequence[str],
    offset: int,
    limit: int,
) -> Page[D]:
    """A page of documents or files, less the help pages that have been edited, replaced or removed."""
    hidden = await caller.components.knowledge.hidden(caller.scope)
    if not hidden or HELP not in among:
        return await listing(caller.scope, among, offset, limit)
    of_help, page = (
        await listing(caller.scope, [HELP], 0, _ALL),
        await listing(caller.scope, among, 0, offset + limit + len(hidden)),
    )
    shown = [each for each in page.items if each.collection != HELP or each.name not in hidden]
    return Page(
        page.total - sum(each.name in hidden for each in of_help.items), offset, shown[offset:][:limit]
    )


async def _help_pages(caller: Caller, collection: str) -> Teaching | None:
    if collection != HELP or caller.brand_settings.shop is None:
        return None
    await caller.internals.teams.open(caller.scope.brand)
    return Teaching(caller.components.knowledge, caller.scope)


def _checks(caller: Caller) -> Checks:
    return Checks(Internals.of(caller.planhop))
