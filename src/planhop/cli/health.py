"""`doctor`."""

from planhop.cli import options
from planhop.cli.screen import counted, one_line
from planhop.cli.session import Session
from planhop.core.errors import SettingsError

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def doctor(session: Session, model: options.Model = None, as_json: options.Json = False) -> None:
    """Check the settings, the store and the models."""
    from planhop.app.doctor import Check
    from planhop.cli.live import footer

    try:
        with footer(session.screen, "Checking"):
            checks = session.wait(session.app.check())
    except SettingsError as error:
        checks = [Check.failed("settings", str(error))]
    out = session.screen.out
    if as_json:
        out.json({"checks": [check.model_dump() for check in checks]})
    else:
        for check in checks:
            label = (f"{check.state:<9}", _STYLES[check.state])
            out.labelled(label, (f"{check.area}: ", "bold"), one_line(check.text))
            if check.mend:
                out.labelled(("→ ", "dim"), (one_line(check.mend), "cyan"), indent=9)
    if problems := sum(check.state == "problem" for check in checks):
        session.fail(f"found {counted(problems, 'problem')}")
