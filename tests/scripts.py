"""For scripts of a chat model that hold however the prompts are worded, and stores to ask them over."""

import re
from pathlib import Path

import pytest

from planhop import ScriptedModel
from planhop.models.settings import ROLES

MILL = {
    "mill.md": "# Alder Mill\n\nAlder Mill was founded by Greta Holm.\n",
    "greta.md": "# Greta Holm\n\nGreta Holm was born in Bergen.\n",
}
BORN = "Where was the founder of Alder Mill born?"
TWO_HOPS = "E1 = Who founded Alder Mill?\nE2 = Where was #E1 born?"


def alone(model):
    """One model in every role, as when the settings name only a default."""
    return dict.fromkeys(ROLES, model)


def text_of(prompt):
    return "\n".join(message.text for message in prompt.messages)


def sources_in(prompt):
    """The evidence of a prompt by id, less that of its fixed examples."""
    own = "\n".join(each.text for each in prompt.messages[prompt.stable :] if each.role != "assistant")
    found = {}
    for evidence in re.findall(r"(?s)<evidence>(.*?)</evidence>", own):
        found |= re.findall(r"(?ms)^(\[S\d+\])(.*?)(?=^\[S\d+\]|^## |\Z)", evidence)
    return found


def citing(reply):
    """A reply in which each `{words}` becomes the id of the first source that has them."""

    def respond(prompt):
        def id_of(wanted):
            ids = [mark for mark, text in sources_in(prompt).items() if wanted[1] in text]
            assert ids, f"the model was not shown {wanted[1]!r}:\n{text_of(prompt)}"
            return ids[0]

        return re.sub(r"\{([^{}]+)\}", id_of, reply)

    return respond


def cited(answer):
    return {Path(citation.document).name for citation in answer.citations}


@pytest.fixture
def over(make_app, tmp_path, monkeypatch):
    """An app over these files, and the one model, in every role, that gives these replies."""

    async def make(files, *replies, capable=True, window=32000, roles=None, **options):
        model = ScriptedModel(replies, capable=capable, window=window)
        app = make_app(alone(model) | (roles or {}), **options)
        monkeypatch.chdir(tmp_path)
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        if files:
            await app.add(list(files))
        return app, model

    return make
