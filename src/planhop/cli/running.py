"""Takes a run to its end, and stands between it and the person whom it waits for."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, aclosing, nullcontext
from dataclasses import replace

from planhop.app.awaitables import RunCall
from planhop.cli.inputs import plan_text
from planhop.cli.prompts import Person
from planhop.cli.run_view import showing_run
from planhop.cli.session import Session
from planhop.cli.terminal import one_line
from planhop.core.answer import Answer, Request
from planhop.core.decision import Decision, Edit
from planhop.core.errors import InputError
from planhop.core.events import Event, RunEnded, RunResumed, RunStarted
from planhop.engine.state import RunState
from planhop.guards.guardrails import Blocked

_OnEvent = Callable[[Event], None]
_CHOICES = {
    "plan": (("--approve",), ("--edit", "PLAN_FILE"), ("--reject",)),
    "write": (("--approve",), ("--edit", "ARGUMENTS.json"), ("--reject",)),
    "question": (("--reply", "TEXT"), ("--reject",)),
}


class Runs:
    def __init__(self, session: Session, *, as_json: bool = False, chatting: bool = False) -> None:
        self._session = session
        self._terminal = terminal = session.terminal
        self._as_json = as_json
        self._live = terminal.is_tty and not as_json
        self._in_talk = chatting and session.has_team  # there, the next message is the decision
        self._asks = not self._in_talk and (chatting or (self._live and terminal.is_interactive))
        self._person = Person(terminal)

    def unattended(self, call: RunCall) -> Answer:
        """For a batch: nothing is drawn or printed, and nobody is asked."""
        answer = self._follow(call)
        self._say_how_to_go_on(answer)
        return answer

    def attend(self, call: RunCall) -> Answer:
        return self._settle(self._show(call))

    def resume(self, run_id: str, decision: Decision | None) -> None:
        self._settle(self._resume(run_id, decision))

    def converse(self, start: Callable[[str], RunCall], conversation: str) -> None:
        again = self._session.command("chat", "--conversation", conversation)
        if self._terminal.is_interactive:
            self._terminal.note("Ask anything. /exit or Ctrl-D ends the chat.")
        while True:
            self._session.after_interrupt = f"to go on: {again}"
            message = self._person.message()
            if message is None or message in ("/exit", "/quit"):
                break
            self.attend(start(message))
            if not self._live:
                self._terminal.out.say()
        self._terminal.note(f"To go on with this conversation: {again}")

    def _settle(self, answer: Answer) -> Answer:
        """Asks for decisions for as long as the run waits and someone gives them."""
        while self._asks and answer.requests:
            self._session.after_interrupt = f"the run still waits: {self._resuming(answer.run_id)}"
            if not (decision := self._person.decide(answer.requests[0], len(answer.requests))):
                break
            try:
                answer = self._resume(answer.run_id, decision)
            except (InputError, Blocked) as mistake:  # nothing was stored, so the run still waits
                self._terminal.error(str(mistake))
        self._session.after_interrupt = ""
        self._say_how_to_go_on(answer)
        return answer

    def _resume(self, run_id: str, decision: Decision | None) -> Answer:
        app = self._session.app
        history = self._session.wait(app.events(run_id))
        waits_for = {request.kind for request in RunState.of(history).requests.values()}
        if isinstance(decision, Edit) and waits_for == {"plan"}:
            decision = replace(decision, change=plan_text(str(decision.change)))
        return self._show(app.resume(run_id, decision), history)

    def _show(self, call: RunCall, history: Sequence[Event] = ()) -> Answer:
        answer = self._follow(call, history)
        if self._as_json:
            self._terminal.out.json(answer.model_dump(mode="json"))
        elif not self._live and answer.status != "failed":
            self._terminal.out.say(str(answer))
        elif answer.requests and not (self._asks and self._terminal.is_interactive):
            self._terminal.out.say("\n\n".join(map(str, answer.requests)) if answer.agents else answer.answer)
        return answer

    def _follow(self, call: RunCall, history: Sequence[Event] = ()) -> Answer:
        async def follow(on_event: _OnEvent | None) -> Answer:
            endings, named = [], False
            async with aclosing(aiter(call)) as events:
                async for event in events:
                    if not named:
                        self._session.after_interrupt = f"to go on: {self._resuming(event.run_id)}"
                        named = True
                    if isinstance(event, RunStarted | RunResumed) and event.queued:
                        ending = self._session.command("cancel", event.run_id, with_model=False)
                        self._session.after_interrupt = f"the run is left to the workers; to end it: {ending}"
                    if on_event:
                        on_event(event)
                    if isinstance(event, RunEnded):
                        endings.append(event.answer)
            return endings[-1]

        view: AbstractContextManager[_OnEvent | None]
        view = showing_run(self._terminal, history) if self._live else nullcontext()
        with view as on_event:
            answer = self._session.wait(follow(on_event))
        self._session.after_interrupt = ""
        return answer

    def _say_how_to_go_on(self, answer: Answer) -> None:
        if answer.status == "failed":
            cause = "; ".join(answer.answer.splitlines())
            self._session.fail(f"{cause}; then go on with: {self._resuming(answer.run_id)}")
        for request in () if self._in_talk else answer.requests:
            self._offer(answer.run_id, request, alone=len(answer.requests) == 1)

    def _offer(self, run_id: str, request: Request, *, alone: bool) -> None:
        about = "The run is waiting. To go on" if alone else f"To decide on {one_line(request.text, 200)}"
        self._terminal.err.say(f"{about}, one of:")
        for choice in _CHOICES[request.kind]:
            words = choice if alone else ("--request", request.id, *choice)
            self._terminal.err.verbatim(("  " + self._resuming(run_id, *words), "cyan"))

    def _resuming(self, run_id: str, *words: str) -> str:
        return self._session.command("resume", run_id, *words)
