"""A small shop whose model reads each message as it is told to, and answers with the best source's words."""

import re

from planhop import ScriptedModel
from planhop.models.settings import ROLES
from tests.shop.order_kit import CANCEL
from tests.shop.talk import job_of

PAGES = {
    "delivery.md": "# Delivery\n\n## Options\n\nStandard delivery costs $5. Express delivery costs $12.\n",
    "returns.md": "# Returns\n\nReturns are free for 30 days.\n",
}
AGENTS = ["general_support", "order_management", "human_transfer", "lead_generation"]
READINGS = {
    CANCEL[0]: CANCEL[1],
    "I want a person": "talk_to_person()",
    "sign me up for the newsletter": "leave_contact()",
}
EXPRESS, RETURNS = "What does express delivery cost?", "For how many days are returns free?"


def shop_in(folder, **shop):
    (folder / "help").mkdir(exist_ok=True)
    for name, text in PAGES.items():
        (folder / "help" / name).write_text(text)
    return {
        "shop": {"agents": AGENTS, "leads": {}, **shop},
        "team": {"documents": {"help": [folder / "help"]}},
    }


def script(prompt):
    text = prompt.messages[-1].text
    match job_of(prompt):
        case "read":
            message = text.rpartition("Message: ")[2].splitlines()[0]
            return f"en\n{READINGS.get(message, f'ask_help(question={message!r})')}"
        case "stance":
            return "answered" if "@" in text.rpartition("Message")[2] else "other"
    asked = set(re.findall(r"\w{4,}", text.rpartition("Request: ")[2].lower()))
    sentences = [
        (source, sentence)
        for source, quoted in re.findall(r"\[(S\d+)\] ([^\[]*)", text.rpartition("Request: ")[0])
        for sentence in re.findall(r"[A-Z][^.?:\n]*\.", quoted)
    ]
    shared = [len(asked & set(re.findall(r"\w{4,}", sentence.lower()))) for _, sentence in sentences]
    if max(shared, default=0) < 2:
        return "Not found"
    source, sentence = sentences[shared.index(max(shared))]
    return f"From [{source}]: {sentence}"


def models():
    return dict.fromkeys(ROLES, ScriptedModel(script, capable=False))
