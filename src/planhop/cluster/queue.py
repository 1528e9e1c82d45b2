"""Hands work to the workers."""

import asyncio
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig, TelemetryFilter
from temporalio.service import RPCError

from planhop.cluster.settings import TemporalSettings
from planhop.cluster.workflows import SHORTEST_PAUSE, IndexWorkflow, RunWorkflow
from planhop.core.errors import StoreError
from planhop.http.secrets import read_token
from planhop.store.database import Store
from planhop.store.tokens import kept_token

CALL_LIMIT = timedelta(seconds=10)
TASK_LIMIT = timedelta(seconds=5)
"""How long a workflow's own step is lost with a worker that dies holding it."""


class Queue:
    """It connects on first use."""

    def __init__(self, settings: TemporalSettings, store: Store) -> None:
        self.settings, self._store = settings, store
        self.warn_once = cache(logging.getLogger("planhop").warning)
        self._connecting = asyncio.Lock()
        self._connected: tuple[Client, str] | None = None

    async def connection(self) -> tuple[Client, str]:
        """The client, and the name of this store's task queue."""
        if self._connected is None:
            name = f"{self.settings.queue}-{(await kept_token(self._store, 'id'))[:12]}"
            with self.reaching():
                async with asyncio.timeout(CALL_LIMIT.total_seconds()), self._connecting:
                    self._connected = self._connected or (await self._connect(), name)
        return self._connected

    async def put_run(self, run_id: str) -> None:
        """A job for a run that is not there, or has ended, does nothing. So one too many is no harm."""
        client, name = await self.connection()
        with self.reaching():
            await client.start_workflow(
                RunWorkflow.run,
                run_id,
                id=f"run-{run_id}-{secrets.token_hex(4)}",
                task_queue=name,
                task_timeout=TASK_LIMIT,
                rpc_timeout=CALL_LIMIT,
            )

    async def workers(self) -> int:
        """Those that have asked for work in the last few minutes."""
        client, name = await self.connection()
        request = DescribeTaskQueueRequest(
            namespace=self.settings.namespace,
            task_queue=TaskQueue(name=name),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        with self.reaching():
            return len(
                (await client.workflow_service.describe_task_queue(request, timeout=CALL_LIMIT)).pollers
            )

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except (RPCError, RuntimeError, TimeoutError) as error:  # the last two are failures to connect
            cause = error.message if isinstance(error, RPCError) else "it does not answer"
            raise StoreError(
                f"can't use Temporal at {self.settings.url}: {cause}; "
                "check that it is up, and the [temporal] settings"
            ) from error

    async def _connect(self) -> Client:
        settings = self.settings
        return await Client.connect(
            settings.url.rpartition("/")[2],
            namespace=settings.namespace,
            api_key=read_token(settings.api_key_env) if settings.api_key_env else None,
            tls=settings.url.startswith("https://") or bool(settings.api_key_env),
            runtime=_runtime(),
        )


def indexing_queue(of_runs: str) -> str:
    return f"{of_runs}-indexing"


class IndexingQueue:
    """A `JobQueue`."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    async def put_job(self, job_id: str) -> None:
        client, name = await self._queue.connection()
        with self._queue.reaching():
            await client.start_workflow(
                IndexWorkflow.run,
                args=[job_id, SHORTEST_PAUSE],
                id=f"index-{job_id}",
                task_queue=indexing_queue(name),
                task_timeout=TASK_LIMIT,
                rpc_timeout=CALL_LIMIT,
            )

    async def workers(self) -> int:
        """Each worker serves both queues."""
        return await self._queue.workers()


@cache
def _runtime() -> Runtime:
    """The SDK's default one prints every retry of every call, even to a command's user."""
    return Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(TelemetryFilter("ERROR", "ERROR"))))
