"""LangChain's tools and retrievers as planhop's tools."""

from collections.abc import Iterable, Sequence
from typing import Any

from planhop.core.errors import InputError, missing_extra
from planhop.core.evidence import Evidence
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.tools.results import MOST_CHARACTERS, outcome_of
from planhop.tools.schemas import identifier, self_contained

try:
    from langchain_core.documents import Document
    from langchain_core.messages import ToolMessage
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import BaseTool
    from langchain_core.utils.function_calling import convert_to_openai_function
except ImportError:
    raise missing_extra("a LangChain tool", "langgraph") from None

_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


def as_tool(
    source: BaseTool | BaseRetriever,
    *,
    name: str | None = None,
    description: str | None = None,
    writes: bool = False,
    examples: Iterable[str] = (),
    timeout: float = Tool.timeout,
) -> Tool:
    """LangChain has no word for a tool that changes something, so say `writes=True` of each that does.

    A retriever needs a `name` and a `description`. The documents that either gives are cited as passages.
    """
    runnable: BaseTool | BaseRetriever
    if isinstance(source, BaseTool):
        # A handled error comes back as plain text, and would be cited as a result or reported as done.
        runnable = source.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
        name, description = name or identifier(source.name), description or source.description
        parameters = self_contained(convert_to_openai_function(source)["parameters"])
    elif not isinstance(source, BaseRetriever):
        raise InputError(f"a {type(source).__name__} is no LangChain tool or retriever; give one of those")
    elif not (name and description) or writes:
        raise InputError("a retriever only reads, and must say what it holds; pass name= and description=")
    else:
        runnable, parameters = source, _QUERY
    if not name.isidentifier():
        raise InputError(f"{name!r} can't be a tool's name; pass name= with letters, digits and underscores")

    async def call(arguments: Arguments, context: ToolContext) -> Outcome:
        given: Any = arguments if isinstance(runnable, BaseTool) else arguments["query"]
        result = await runnable.ainvoke(given, {"metadata": {"idempotency_key": context.idempotency_key}})
        if isinstance(result, ToolMessage):
            if result.status == "error":
                raise RuntimeError(result.text)
            result = result.content
        if not writes and (result is None or (runnable is source and not result)):
            return Outcome(found=False, note=f"{name} found nothing")
        if isinstance(result, list) and result and all(isinstance(each, Document) for each in result):
            return _passages(result, name)
        return outcome_of(result)

    return Tool(
        name=name,
        description=" ".join(description.split()),
        parameters=parameters,
        call=call,
        writes=writes,
        examples=(examples,) if isinstance(examples, str) else tuple(examples),
        timeout=timeout,
    )


def _passages(documents: Sequence[Document], tool: str) -> Outcome:
    evidence, room = [], MOST_CHARACTERS
    for document in documents:
        if room > 0 and (text := document.page_content[:room]).strip():
            evidence.append(_evidence(document, text, tool))
            room -= len(text)
    if not evidence:
        return Outcome(found=False, note=f"{tool} found nothing")
    return Outcome(value=[each.text for each in evidence], evidence=tuple(evidence))


def _evidence(document: Document, text: str, tool: str) -> Evidence:
    """`page` is left out, since some loaders count it from 0 and some from 1."""
    fields = document.metadata
    page = str(fields.get("page_label") or fields.get("page_number") or "")
    return Evidence(
        document=str(fields.get("source") or document.id or tool),
        title=str(fields.get("title") or ""),
        page=int(page) if page.isdecimal() else None,
        text=text,
    )
