"""Reads messages and decisions from whoever is at standard input."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from planhop.cli.inputs import read_text
from planhop.cli.terminal import Terminal, one_line
from planhop.core.answer import Request
from planhop.core.decision import Approve, Decision, Edit, Reject, Reply
from planhop.core.errors import InputError

_DEFAULT_EDITOR = "notepad" if os.name == "nt" else "vi"


class Person:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._unread: list[str] = []
        self._drafts: dict[str, str] = {}
        """Edits by request, so that one with a mistake is opened again as it was left."""

    def message(self) -> str | None:
        """The next line that is not empty; `None` at the end of the input."""
        if self._terminal.is_interactive:
            self._terminal.out.say()
        while (line := self._read("> ")) == "":
            pass
        return line

    def confirm(self, question: str) -> bool:
        return (self._read(f"{question} [y/N] ") or "").lower() in ("y", "yes")

    def decide(self, request: Request, open_requests: int) -> Decision | None:
        """`None` leaves the run waiting."""
        if self._terminal.is_interactive:
            _drop_typed_ahead()
            self._present(request, open_requests)
        if request.kind == "question":
            reply = self._read("Reply, or press Enter to leave it for later: ")
            return Reply(reply, request.id) if reply else None
        while (line := self._read("Approve? [y]es, [n]o, [e]dit, [l]ater: ")) is not None:
            match line.lower():
                case "y" | "yes":
                    return Approve(request.id)
                case "n" | "no":
                    return Reject(request=request.id)
                case "l" | "later":
                    break
                case "e" | "edit" if self._terminal.is_interactive:
                    if edited := self._edit(request):
                        return Edit(edited, request.id)
                case _ if not self._terminal.is_interactive:
                    self._unread.append(line)  # a script that did not expect to be asked has moved on
                    break
        return None

    def _present(self, request: Request, open_requests: int) -> None:
        out = self._terminal.out
        more = (f"  ({open_requests - 1} more after this)" if open_requests > 1 else "", "dim")
        out.say()
        if request.kind == "question":
            out.say((str(request), "bold"), more)
        elif request.kind == "plan":
            out.say((f"This {'outline' if request.id == 'outline' else 'plan'} needs your approval", "bold"))
            out.say(request.text, indent=2)
        elif request.details:
            out.say((str(request), "bold"), more)
        else:
            out.say((f"{request.step} wants to call ", "bold"), (request.tool or "", "bold yellow"), more)
            for name, value in request.arguments.items():
                out.say((f"{one_line(name)}: ", "dim"), json.dumps(value, ensure_ascii=False), indent=2)

    def _edit(self, request: Request) -> str | None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or _DEFAULT_EDITOR
        is_plan = request.kind == "plan"
        original = request.text if is_plan else json.dumps(request.arguments, indent=2, ensure_ascii=False)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "plan.txt" if is_plan else "arguments.json")
            file.write_text(self._drafts.get(request.id, original + "\n"), encoding="utf-8")
            try:
                subprocess.run([*shlex.split(editor, posix=os.name != "nt"), str(file)], check=True)
                edited = read_text(str(file))
            except (OSError, ValueError, subprocess.CalledProcessError, InputError):
                self._terminal.error(f"{editor} did not save the file; set EDITOR to the editor that you use")
                return None
        if edited.strip() in ("", original):  # leaving the editor must not count as approval
            self._terminal.note("Nothing was changed.")
            return None
        self._drafts[request.id] = edited
        return edited

    def _read(self, prompt: str) -> str | None:
        if self._unread:
            return self._unread.pop()
        if not self._terminal.is_interactive:
            line = sys.stdin.buffer.readline().decode("utf-8-sig", errors="replace")
            return line.strip() if line else None
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` line editing and history)
        try:
            return input(prompt).strip()
        except EOFError:
            self._terminal.out.say()
            return None


def _drop_typed_ahead() -> None:
    """What was typed before a request was shown is no answer to it."""
    if sys.platform != "win32":
        import termios

        with suppress(OSError, termios.error):
            termios.tcflush(sys.stdin.fileno(), termios.TCIFLUSH)
