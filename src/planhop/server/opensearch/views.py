"""A run's journal in OpenSearch's shapes.

A memory is a conversation. A run is a task, and a message whose traces are its steps. Its executor's memory,
`RUN-executor`, has a message `RUN-E1` for each step, whose traces are that step's actions.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from planhop.core.events import Event, StepEnded, StepStarted
from planhop.core.outcomes import in_full
from planhop.core.progress import StepRecord
from planhop.engine.state import RunState
from planhop.server.opensearch.agents import type_of

Json = dict[str, Any]
EXECUTOR = "executor"
_STATES = {
    "running": "RUNNING",
    "interrupted": "UNREACHABLE",
    "failed": "FAILED",
    "cancelled": "CANCELLED",
    "refused": "COMPLETED_WITH_ERROR",
}


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class RunView:
    def __init__(self, events: Sequence[Event]) -> None:
        self._events, self._state = events, RunState.of(events)
        self._started = self._state.root.started
        self.id, self.answer = self._started.run_id, self._state.answer
        self.memory_id = self._started.conversation or ""

    @property
    def ids(self) -> dict[str, str]:
        steps = [name for name, record in self._state.root.steps.items() if record.arguments is not None]
        ids = {"memory_id": self.memory_id, "parent_interaction_id": self.id}
        ids["executor_agent_memory_id"] = f"{self.id}-{EXECUTOR}"
        return ids | ({"executor_agent_parent_interaction_id": f"{self.id}-{steps[-1]}"} if steps else {})

    @property
    def inference_results(self) -> list[Json]:
        assert self.answer
        response = {
            "response": str(self.answer),
            **self.answer.model_dump(mode="json", include={"status", "short_answer", "citations"}),
        }
        ids = [{"name": name, "result": value} for name, value in self.ids.items()]
        return [{"output": [*ids, {"name": "response", "dataAsMap": response}]}]

    def task(self, status: str) -> Json:
        """`status` is the journal's, read before the events, which may since have reached the end."""
        status, response = self.answer.status if self.answer else status, Json(self.ids)
        task = {
            "task_type": "AGENT_EXECUTION",
            "function_name": "AGENT",
            "state": _STATES.get(status, "COMPLETED" if self.answer else "RUNNING"),
            "worker_node": ["planhop"],
            "create_time": int(self._started.at * 1000),
            "last_update_time": int(self._state.last_at * 1000),
            "is_async": True,
            "response": response,
        }
        if self.answer and status == "failed":
            task["error"] = response["error_message"] = self.answer.answer
        elif self.answer:
            response["inference_results"] = self.inference_results
        return task

    @property
    def message(self) -> Json:
        times, response = (self._started.at, self._state.last_at), str(self.answer or "")
        info = {"status": self.answer.status} if self.answer else {}
        return _message(self.memory_id, self.id, times, self._started.question, response, "planhop", info)

    @property
    def step_messages(self) -> list[Json]:
        return self._steps((), f"{self.id}-{EXECUTOR}")

    def traces(self, step: str = "") -> list[Json]:
        steps = self._steps((step,), f"{self.id}-{EXECUTOR}") if step else self._steps((), self.memory_id)
        parent = f"{self.id}-{step}" if step else self.id
        return [{**each, "parent_message_id": parent, "trace_number": n} for n, each in enumerate(steps, 1)]

    def _steps(self, path: tuple[str, ...], memory_id: str) -> list[Json]:
        task = self._state.tasks.get(path)
        records = task.steps.values() if task else ()
        return [self._step(each, path, memory_id) for each in records if each.status != "pending"]

    def _step(self, record: StepRecord, path: tuple[str, ...], memory_id: str) -> Json:
        name, outcome = record.step.id, record.outcome
        times = [
            event.at
            for event in self._events
            if isinstance(event, StepStarted | StepEnded) and (event.path, event.step) == (path, name)
        ] or [self._state.last_at]
        return _message(
            memory_id,
            f"{self.id}-{'.'.join((*path, name))}",
            times,
            record.task,
            in_full(outcome) if record.status == "done" else outcome.note,
            type_of(record.step.use),
            {"status": record.status},
        )


def _message(
    memory_id: str,
    message_id: str,
    times: Sequence[float],
    asked: str,
    response: str,
    origin: str,
    info: Json,
) -> Json:
    return {
        "memory_id": memory_id,
        "message_id": message_id,
        "create_time": iso(times[0]),
        "updated_time": iso(times[-1]),
        "input": asked,
        "prompt_template": None,
        "response": response,
        "origin": origin,
        "additional_info": info,
    }
