"""Prompts are text files: instructions, then worked examples, each opened by a line of `---`.

In an example, lines that start with `> ` are the user's, and the others are the model's.
"""

from functools import cache
from importlib.resources import files
from itertools import groupby

from planhop.models.chat import Message


@cache
def load(name: str, package: str = __name__) -> tuple[Message, ...]:
    instructions, *examples = files(package).joinpath(f"{name}.txt").read_text("utf-8").split("\n---\n")
    messages = [Message("system", instructions.strip())]
    for example in examples:
        for asked, lines in groupby(example.strip().splitlines(), key=lambda line: line.startswith("> ")):
            text = "\n".join(line.removeprefix("> ") for line in lines)
            messages.append(Message("user" if asked else "assistant", text))
    return tuple(messages)
