"""Conversations in which the test says both what the shopper writes and what the model makes of it."""

from collections import deque

from planhop import ScriptedModel
from planhop.models.settings import ROLES
from planhop.roles.prompts import load

JOBS = {
    "team_read": "read",
    "team_read_small": "read",
    "consent": "stance",
    "reply": "stance",
    "team_reword": "reword",
    "team_advice": "advice",
}


def job_of(prompt):
    system = prompt.messages[0].text
    return next((job for name, job in JOBS.items() if system.startswith(load(name)[0].text)), "answer")


def call(name, **arguments):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


class Talk:
    """Give `models` to a `Planhop`, and set `app` to it."""

    def __init__(self, conversation="c", *, capable=True):
        self.app, self.conversation = None, conversation
        self.model = ScriptedModel(lambda prompt: self.script(prompt), capable=capable)
        # A small reviewer leaves its verdicts to code.
        self.models = dict.fromkeys(ROLES, self.model) | {"reviewer": ScriptedModel(capable=False)}
        self.language, self.answer, self.translate = "en", "Not found", str
        self.advice = "none"
        self._readings, self._stance, self._unscripted = deque(), "other", []

    def expect(self, *readings, stance="other"):
        """Each of `readings` is the calls, a line each, for one time that the model reads a message."""
        self._readings, self._stance = deque(readings), stance

    async def say(self, message, *readings, stance="other", agent=None):
        self.expect(*readings, stance=stance)
        answer = await self.app.ask(message, conversation=self.conversation, agent=agent)
        assert not self._unscripted, f"{message!r} was read more often than scripted: {answer.answer}"
        assert not self._readings, f"{message!r} was read less often than scripted: {answer.answer}"
        return answer

    async def reply(self, message, *readings):
        """A message that the model takes for the answer to the question that waits."""
        return await self.say(message, *readings, stance="answered")

    def told(self, job="read"):
        """Each prompt of that job, without the part that is the same for every shopper."""
        own = (prompt for prompt in self.model.prompts if job in (None, job_of(prompt)))
        return ["\n".join([*(m.text for m in p.messages[p.stable :]), p.grammar or ""]) for p in own]

    def script(self, prompt):
        match job_of(prompt):
            case "read" if self._readings:
                return f"{self.language}\n{self._readings.popleft()}"
            case "stance":
                return self._stance
            case "reword":
                return self.translate(prompt.messages[-1].text.rpartition("\nInto ")[0])
            case "advice":
                return self.advice
            case "answer":
                return self.answer
        self._unscripted.append(prompt)
        return "en\ndecline()"
