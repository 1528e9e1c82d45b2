"""Models that answer by what they are asked, so that a test need not count calls."""

import re

from planhop import ScriptedModel
from tests.fakes import OverlapReader, stems

TWO_HOPS = "E1 = Who founded Alder Mill?\nE2 = Where was #E1 born?"
BORN = "Where was the founder of Alder Mill born?"
REFUND = 'E1 = refund(order="A1", amount=30)'


def asking_in(prompt):
    """The message that holds the request. Those before it are examples."""
    return [message.text for message in prompt.messages if "Request: " in message.text][-1]


def request_in(prompt):
    return asking_in(prompt).rpartition("Request: ")[2].splitlines()[0]


def sources_in(prompt):
    """The id, the label and the text of each source that is shown."""
    shown = [asking_in(prompt), *(message.text for message in prompt.messages if message.role == "tool")]
    evidence = "".join(re.findall(r"(?s)<evidence>(.*?)</evidence>", "".join(shown)))
    found = re.findall(r"^(\[S\d+\])(.*)\n((?:(?!\[S\d|## ).+\n)*)", evidence, re.MULTILINE)
    return [(mark, label, " ".join(text.split())) for mark, label, text in found]


def planning(plans):
    """Plans a request as `plans` has it, or else as one lookup, of whoever the last answer began with."""

    def plan(prompt):
        request = request_in(prompt)
        if request in plans:
            return plans[request]
        for name in re.findall(r"Assistant: ([A-Z]\w+ [A-Z]\w+)", asking_in(prompt))[-1:]:
            request = re.sub(r"\bs?he\b", name, request)
        return f"E1 = {request}"

    return ScriptedModel(plan)


def answer_from(prompt):
    """A name or number from the source that has the request's last word, and then each source's words."""
    request, sources = request_in(prompt), sources_in(prompt)
    if all(".md" in label and not stems(request) & stems(text) for _, label, text in sources):
        return "Not found: The documents do not say."
    mark, _, best = next((s for s in sources if stems(request.split()[-1]) & stems(s[2])), sources[-1])
    names = [name for name in OverlapReader.candidate.findall(best) if stems(name) - stems(request)][-1:]
    said = [(mark, "", name) for name in names] + sources
    quotes = " ".join(f"{text.rstrip('.')} {mark}." for mark, _, text in said)
    return f"{quotes}\nShort answer: {names[0] if names else best}"


def acting():
    """An executor that looks its step up once, and then answers it."""

    def act(prompt):
        return answer_from(prompt) if sources_in(prompt) else f"E1 = {request_in(prompt)}"

    return ScriptedModel(act)


def roles(plans=(), **others):
    """The solver is small, so it is shown only the best sentences, and no long result of a tool."""
    return {
        "planner": planning({BORN: TWO_HOPS, "Refund A1": REFUND, **dict(plans)}),
        "reviewer": ScriptedModel(lambda prompt: "continue"),
        "executor": ScriptedModel(lambda prompt: "", capable=False),
        "solver": ScriptedModel(answer_from, capable=False),
        **others,
    }
