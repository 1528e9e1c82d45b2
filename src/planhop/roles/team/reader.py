"""One model call reads a message into typed calls, for all the agents of a team."""

import asyncio
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from planhop.core.errors import PlanError
from planhop.core.evidence import Evidence
from planhop.core.findings import Findings
from planhop.core.plan import Plan, Step, escape_references
from planhop.core.plan_check import check_plan
from planhop.core.plan_parse import parse_plan
from planhop.core.text import words
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.models.asking import unfence
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.briefing import conversation, today
from planhop.roles.grammars import calls_grammar, literal, numbers_in
from planhop.roles.proposal import ask_and_repair
from planhop.roles.sources import defused, fenced
from planhop.roles.team.agent import REQUEST, SUBJECT, Action, Agent, Brief, Task, declared_tool
from planhop.roles.team.rewording import figures_in
from planhop.roles.team.router import Shortlist
from planhop.roles.tool_menu import describe

_LONGEST_MESSAGE = 4000
_SMALL_MESSAGE = 1000
_MOST_CALLS = 20
_OWN_EXAMPLES = 2
_UNTRANSLATED = 0.7
_CALL = re.compile(r"[\s>*`-]*(?:#?E\d+\s*=\s*)?(\w+\(.*\))`?\s*$")
_ARGUMENT = re.compile(r'(\w+)=("[^"]*"|\[[^]]*]|[^,)]+)')
_LANGUAGE = re.compile(r"\W*(?:language\W+)?([a-z]{2,3})(?:[-_]\w+)?(?:: (.+)|\W*)$", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    language: str
    """The message's, as an ISO 639 code. Empty if the model did not say."""
    calls: Sequence[Step]
    """Each names an action, and may refer to an earlier one."""
    fault: str = ""
    """What had to be repaired."""


class Reader:
    """An agent without a menu has one action, of its own name, that takes a request in words."""

    def __init__(self, agents: Mapping[str, Agent], voice: str = "") -> None:
        taken = {each.name for agent in agents.values() if agent.menu for each in agent.menu.actions}
        self._agents = {
            name: replace(agent, name=f"{name}_agent") if name in taken else agent
            for name, agent in agents.items()
            if not agent.direct
        }
        self._voice = voice
        owned = [(action, name) for name, agent in self._agents.items() for action in _actions_of(agent)]
        self.actions = {action.name: action for action, _ in owned}
        self.owners = {action.name: name for action, name in owned}

    async def read(
        self,
        model: ChatModel,
        findings: Findings,
        task: Task,
        among: Collection[str],
        meter: Meter,
        likely: Shortlist | None = None,
    ) -> Reading:
        """`among` are the agents that may be called. Raises `PlanError` for a reply that stays unusable."""
        capable = model.capable
        briefs = await asyncio.gather(
            *(
                agent.menu.brief(replace(task, capable=capable))
                for name, agent in self._agents.items()
                if name in among and agent.menu and agent.menu.brief
            )
        )
        offered = [each for each in self.actions.values() if each.capable in (None, capable)]
        usable = [each for each in offered if self.owners[each.name] in among]
        if capable:
            prompt = self._in_full(usable, briefs, findings, among)
        else:
            prompt = self._in_brief(offered, usable, briefs, findings, likely or Shortlist(among, among))
        tools = {each.name: _tool(each, True) for each in usable}
        reading, fault = await ask_and_repair(
            model, prompt, lambda reply: _read(reply, tools, prompt, findings.question), meter
        )
        return replace(reading, fault=fault)

    def _in_full(
        self, usable: Sequence[Action], briefs: Sequence[Brief], findings: Findings, among: Collection[str]
    ) -> Prompt:
        own = (agent.instructions for name, agent in self._agents.items() if name in among and agent.menu)
        system = [
            prompts.load("team_read")[0].text,
            "Actions:\n" + describe(_tool(each, True) for each in usable),
            *own,
            self._voice and f"Voice: {self._voice}",
        ]
        found = findings.survey.evidence if findings.survey else ()
        asked = [
            today(),
            *(defused(each.notes) for each in briefs),
            _facts(findings),
            conversation(findings.history, 40, 2500),
            _withdrawn(findings),
            f"Message: {escape_references(findings.question[:_LONGEST_MESSAGE])}",
            _found_so_far(found),
        ]
        messages = Message("system", _joined(system, "\n\n")), Message("user", _joined(asked, "\n\n"))
        return Prompt(messages, max_tokens=1500, stable=1)

    def _in_brief(
        self,
        offered: Sequence[Action],
        usable: Sequence[Action],
        briefs: Sequence[Brief],
        findings: Findings,
        likely: Shortlist,
    ) -> Prompt:
        """Its fixed part is the same whoever may be called, so that it is read once and kept."""
        listed = (f"{each.name}({', '.join(each.offered_to(False))}): {each.description}" for each in offered)
        taught = [Message("system", _joined([prompts.load("team_read_small")[0].text, *listed], "\n"))]
        for asked, reply in self._examples({each.name for each in offered}):
            taught += [Message("user", asked), Message("assistant", reply)]
        message = findings.question[:_SMALL_MESSAGE]
        replies = [e for e in (findings.survey.evidence if findings.survey else ()) if e.document == "user"]
        asking = [
            *(defused(each.notes) for each in briefs),
            _facts(findings),
            conversation(findings.history, 2, 130),
            f"Message: {escape_references(' '.join(message.split()))}",
            *(defused(f"Assistant: {each.title}\nMessage: {each.text}") for each in replies),
        ]
        choices = {name: own for each in briefs for name, own in each.choices.items()}
        said = " ".join([message, *(each.text for each in replies), *findings.facts])
        tools = [
            _tool(_narrowed(each, own, numbers_in(said)), False)
            for each in usable
            if (own := choices.get(each.name, {})) is not None
        ]
        always = {name for each in briefs for name in each.likely}
        near = {t.name: {self.owners[t.name], *self.actions[t.name].near} for t in tools}
        first, further = (
            [t for t in tools if t.name in always or not near[t.name].isdisjoint(each)]
            for each in (likely.first, likely.further)
        )
        messages = (*taught, Message("user", _joined(asking, "\n")))
        return Prompt(
            messages,
            max_tokens=250,
            stable=len(taught),
            grammar=calls_grammar(tools, first or tools, further or tools),
        )

    def _examples(self, known: Collection[str]) -> Iterator[tuple[str, str]]:
        plain = [each for each in self._agents.values() if not each.menu]
        for agent in plain:
            for text in agent.examples[:_OWN_EXAMPLES]:
                yield f"Message: {text}", f"en\n{agent.name}({REQUEST}={literal(text)})"
        if len(pair := [each for each in plain if each.examples][:2]) == 2:
            calls = (f"{each.name}({REQUEST}={literal(each.examples[-1])})" for each in pair)
            yield f"Message: {'. '.join(each.examples[-1] for each in pair)}", _joined(["en", *calls], "\n")
        given = {asked: reply for a in self._agents.values() if a.menu for asked, reply in a.menu.examples}
        for asked, reply in given.items():
            if all(line.partition("(")[0] in known for line in reply.splitlines()[1:]):
                yield asked, reply


def _actions_of(agent: Agent) -> Sequence[Action]:
    if agent.menu:
        return agent.menu.actions
    return [Action(agent.name, f"For {agent.purpose}.", {REQUEST: SUBJECT}, [REQUEST])]


def _tool(action: Action, capable: bool) -> Tool:
    schema = {"type": "object", "properties": action.offered_to(capable), "required": [*action.required]}
    return declared_tool(action.name, action.description, schema)


def _narrowed(action: Action, choices: Mapping[str, Sequence[str]], numbers: Sequence[float]) -> Action:
    def narrowed(name: str, schema: Mapping[str, Any]) -> Mapping[str, Any]:
        if name not in choices:
            return {**schema, "enum": [*numbers]} if schema.get("type") == "number" else schema
        allowed = {"enum": [*choices[name]]}
        return {**schema, "items": allowed} if schema.get("type") == "array" and choices[name] else allowed

    return replace(action, parameters={name: narrowed(name, s) for name, s in action.parameters.items()})


def _read(reply: str, tools: Mapping[str, Tool], prompt: Prompt, message: str) -> Reading:
    lines = [line for line in unfence(reply).splitlines() if line.strip()]
    calls = [*dict.fromkeys(found[1] for line in lines if (found := _CALL.match(line)))]
    calls = [_tidied(call, tools) for call in calls] if prompt.grammar else calls
    if not 0 < len(calls) <= _MOST_CALLS:
        raise PlanError(f"it must have 1 to {_MOST_CALLS} calls, each on a line of its own")
    plan: Plan = check_plan(parse_plan("\n".join(f"E{n} = {c}" for n, c in enumerate(calls, 1))), tools)
    known = figures_in(" ".join(each.text for each in prompt.messages))
    for step in plan.steps:
        if step.each or step.when:
            raise PlanError("a call takes no condition and no loop")
        if isinstance(text := step.arguments.get("text"), str) and (new := figures_in(text) - known):
            raise PlanError(
                f"the figure with the digits {min(new)} was not given; leave it to another action"
            )
    return Reading(_language(lines[0], message), plan.steps)


def _language(line: str, message: str) -> str:
    """A small model first translates what is not English. If that changes little, only a name was foreign."""
    if not (found := _LANGUAGE.match(line)):
        return ""
    said = set(words(message))
    return (
        "en"
        if found[2] and len(said & set(words(found[2]))) > _UNTRANSLATED * len(said)
        else found[1].lower()
    )


def _tidied(call: str, tools: Mapping[str, Tool]) -> str:
    """With the arguments' own names. The grammar lets a small model give one twice, and the first holds."""
    name, _, arguments = call.partition("(")
    properties = tools[name].parameters["properties"] if name in tools else {}
    own = {schema["x-small"]: each for each, schema in properties.items() if "x-small" in schema}
    found, named = _ARGUMENT.findall(arguments), dict[str, str]()
    for argument, value in found:
        named.setdefault(own.get(argument, argument), value)
    is_tidy = [*named] == [argument for argument, _ in found]
    return call if is_tidy else f"{name}({', '.join(map('='.join, named.items()))})"


def _facts(findings: Findings) -> str:
    return defused(f"Remembered: {'; '.join(findings.facts)}") if findings.facts else ""


def _withdrawn(findings: Findings) -> str:
    note = "Nothing of the last proposal was done. Repeat its calls only if this message still asks for them."
    return note * bool(findings.amends)


def _found_so_far(found: Sequence[Evidence]) -> str:
    texts = "\n\n".join(defused(f"{each.title or each.document}\n{each.text}") for each in found)
    return f"Found so far for this message:\n{fenced(texts)}\nGo on from there." if found else ""


def _joined(parts: Sequence[str], by: str) -> str:
    return by.join(filter(None, parts))
