"""The options that several commands take, each declared once."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from planhop.cli.session import Session

if TYPE_CHECKING:
    from planhop.knowledge.within import Within

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Batch = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        help="JSON Lines, or a JSON array, with id and question; prints a JSON line for each. - is "
        "standard input.",
    ),
]
Collections = Annotated[
    list[str] | None, typer.Option("--collection", metavar="NAME", help="Only this collection. Repeatable.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE",
        help="Only documents with this field. Repeatable: all keys must match, and a repeated key "
        "matches either value. A date or year also takes a range, as in date=2021..2022-06.",
    ),
]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The chat model of every role that names none: a GGUF file, hub repository, PROVIDER:NAME"
        " or URL.",
    ),
]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, as `planhop runs` lists it.")]


def _common(
    context: typer.Context,
    store: Annotated[
        str | None,
        typer.Option(
            metavar="DIR|URL",
            help="The store's folder, or a postgresql:// URL.  [default: the settings' store, or .planhop]",
        ),
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="FILE", help="The settings.  [default: planhop.toml, if present]")
    ] = None,
    user: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Whose runs, memory and private documents to use.  [default: default]"
        ),
    ] = None,
    brand: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Whose documents, tools, team and shop to use.  [default: default]"
        ),
    ] = None,
) -> None:
    """Only its signature is used."""


def with_session(command: Callable[..., None]) -> Callable[..., int]:
    """Makes a Typer command of a function whose first parameter is a `Session`, adding the common options."""

    def run(context: typer.Context, **options: Any) -> int:
        given = {name: options.pop(name) for name in ("store", "config", "user", "brand")}
        session = Session({**given, "model": options.get("model")}, context.obj)
        return session.perform(lambda: command(session, **options))

    _, *own = inspect.signature(command).parameters.values()
    common = inspect.signature(_common).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *common)]
    run.__doc__ = command.__doc__
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def pairs(option: str, given: list[str] | None) -> list[tuple[str, str]]:
    found = []
    for text in given or ():
        key, equals, value = text.partition("=")
        if not (equals and key.strip()):
            raise typer.BadParameter(f"{text!r} is not KEY=VALUE, as in year=2022", param_hint=option)
        found.append((key.strip(), value.strip()))
    return found


def within(collections: list[str] | None, where: list[str] | None) -> "Within":
    """A key that is given twice matches either value."""
    from planhop.knowledge.within import Within, as_within

    fields: dict[str, tuple[str, ...]] = {}
    for key, value in pairs("--where", where):
        fields[key] = (*fields.get(key, ()), value)
    return as_within(Within(collections=tuple(collections or ()), where=fields))


def one_or_batch(name: str, text: str | None, batch: str | None) -> None:
    if (text is None) == (batch is None):
        raise typer.BadParameter(f"give either a {name} in quotes, or --batch FILE")
    if text is not None and not text.strip():
        raise typer.BadParameter(f"the {name} is empty; say what you want to know")
