"""Questions answered by SQL that can only read. This module loads no database library."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from planhop.core.tool import Outcome, Tool, ToolContext
from planhop.tools.function import tool
from planhop.tools.schemas import identifier
from planhop.tools.settings import QueryLimits


def sql_tool(
    name: str,
    description: str,
    tables: Iterable[str],
    ask: Callable[[str, ToolContext], Awaitable[Outcome]],
    limits: QueryLimits,
) -> Tool:
    examples = [f"How many {identifier(table).replace('_', ' ')} records are there?" for table in tables][:12]
    made = tool(ask, name=name, examples=examples, timeout=Tool.timeout + 3 * limits.seconds)
    return replace(made, description=description)
