"""Model-written Python, in a sandbox with no files, network or environment."""

from typing import Any

from planhop.core.errors import ToolError, missing_extra
from planhop.core.evidence import Evidence
from planhop.core.tool import Outcome, Tool, ToolContext
from planhop.tools.function import tool
from planhop.tools.results import MOST_CHARACTERS, as_text, outcome_of
from planhop.tools.settings import PythonSettings


def python_tool(settings: PythonSettings) -> Tool:
    try:
        import pydantic_monty as monty
    except ImportError:
        raise missing_extra("tools.python", "python") from None

    limits: monty.ResourceLimits = {
        "max_feed_duration_secs": settings.seconds,
        "max_total_sleep_secs": settings.seconds,
        "max_memory": settings.megabytes * 2**20,
    }

    async def python(code: str, context: ToolContext, data: Any = None) -> Outcome:
        """Run a short Python program to sort, count or reshape data. Its last expression is the result.

        Args:
            code: The program. It has no files, network or third-party packages.
            data: Any value, such as an earlier result. The program sees it as the variable `data`.
        """
        printed = monty.CollectString(max_bytes=MOST_CHARACTERS * 20)
        try:
            # A process for each call: nothing is left over for the next user's code to find.
            async with (
                monty.AsyncMonty(max_processes=1, request_timeout=settings.seconds + 5) as pool,
                pool.checkout(limits=limits) as session,
            ):
                result = await session.feed_run(code, inputs={"data": data}, print_callback=printed)
            outcome = outcome_of(printed.output.strip() or None if result is None else result)
        except (monty.MontyError, ValueError) as error:
            raise ToolError(f"the program failed: {' '.join(str(error).split())[:500]}") from None
        if outcome.value is None:
            return Outcome(found=False, note="the program gave no value; end it with an expression")
        record = Evidence(kind="calculation", document="python", text=f"{code}\n= {as_text(outcome.value)}")
        sources = (source for earlier in context.inputs.get("data", ()) for source in earlier.evidence)
        return outcome.model_copy(update={"evidence": (record, *sources)})

    examples = ("What is the median of these values?", "Sort this list and drop the duplicates")
    return tool(python, examples=examples, timeout=settings.seconds + 15)
