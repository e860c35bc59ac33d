"""`plugin.host` in Python: the shared services, and the tasks and cleanups that the plugin owns."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from itertools import count
from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.base.limits import STOP_TASKS_SECONDS
from kward_host.base.tasks.concurrency import Workers, now
from kward_host.base.tasks.containment import end_if_forked
from kward_host.plugins.calls.cancellation import Cancellation, Cancelled
from kward_host.plugins.identity import Part, PluginInfo
from kward_host.plugins.python.function import failure_of, is_async, lenient
from kward_host.plugins.services.host import Environment, Services


class Task:
    """Background work. An `async` handler awaits the task, where a plain one calls `result`."""

    def __init__(self, name: str, workers: Workers) -> None:
        self.name = name
        self.cancellation = Cancellation()
        self.error: BaseException | None = None
        self._workers = workers
        self._ended: Future[Any] = Future()
        self._ended.set_running_or_notify_cancel()

    @property
    def cancelled(self) -> bool:
        return self.cancellation.cancelled

    @property
    def complete(self) -> bool:
        return self._ended.done()

    @property
    def alive(self) -> bool:
        return not self.complete

    def cancel(self) -> None:
        self.cancellation.cancel()

    def join(self, timeout: float | None = None) -> Task:
        if self._workers.on_loop and self.alive:
            raise RuntimeError("in an async handler, write `await task`")
        wait([self._ended], timeout)
        return self

    def result(self) -> Any:
        """Wait for the work's value. It is None if the work failed or was cancelled."""
        return self.join()._ended.result()

    def __await__(self) -> Generator[Any, None, Any]:
        return asyncio.wrap_future(self._ended).__await__()


class Disposable:
    """One registered cleanup. It runs when the plugin stops, unless `dispose` ran it earlier."""

    def __init__(self, cleanup: Callable[[], Any], workers: Workers, forget: Callable[[Disposable], object]) -> None:
        self._cleanup = [cleanup]
        self._workers = workers
        self._forget = forget

    @property
    def disposed(self) -> bool:
        return not self._cleanup

    def dispose(self) -> bool:
        """Run the cleanup now. True the first time only."""
        try:
            cleanup = self._cleanup.pop()
        except IndexError:
            return False
        self._forget(self)
        work = cleanup()
        if asyncio.iscoroutine(work):
            (self._workers.in_task if self._workers.on_loop else self._workers.wait_for)(work)
        return True


class PluginHost(Services):
    """An identified plugin's config, storage, secrets, log and tasks, until it stops or reloads."""

    def __init__(self, plugin: PluginInfo, environment: Environment, part: Part | None = None) -> None:
        super().__init__(plugin, environment, part)
        self._workers = environment.workers
        self._state = "loaded"
        self._lock = threading.Lock()
        self._numbers = count(1)
        self._tasks: dict[Task, None] = {}
        self._disposables: dict[Disposable, None] = {}

    def background(
        self, work: Callable[..., Any], *, name: str | None = None, cancellation: Cancellation | None = None
    ) -> Task:
        """Run `work(cancellation)` until the plugin stops: in a thread, or on the loop if it is `async`."""
        with self._lock:
            if self._state != "active":
                raise RuntimeError(f"Kward plugin {self.id} background work cannot start before plugin activation")
            number = next(self._numbers)
            task = Task(name or f"task-{number}", self._workers)
            self._tasks[task] = None
        if cancellation:
            cancellation.on_cancel(task.cancel)
        context, call = contextvars.copy_context(), lenient(work, 1)
        if is_async(work):
            self._workers.soon(context.run, lambda: self._workers.in_task(self._run_on_loop(task, call)))
        else:
            threading.Thread(target=context.run, args=(self._run, task, call), name=task.name, daemon=True).start()
        return task

    def on_cleanup(self, cleanup: Any, resource: Any = None) -> Disposable:
        """When the plugin stops, call `cleanup(resource)`. Given only a resource, call its `close`."""
        if resource is None and callable(close := getattr(cleanup, "aclose", None) or getattr(cleanup, "close", None)):
            cleanup = close
        if not callable(cleanup):
            raise ValueError("plugin cleanup requires a function or closeable resource")
        arguments = () if resource is None else (resource,)
        disposable = Disposable(lambda: cleanup(*arguments), self._workers, lambda it: self._disposables.pop(it, None))
        with self._lock:
            if self._state == "stopped":
                raise RuntimeError(f"Kward plugin {self.id} resources have already been stopped")
            self._disposables[disposable] = None
        return disposable

    manage = on_cleanup

    def _activate(self) -> None:
        self._state = "active"

    def _stop(self) -> None:
        """Runs in a thread."""
        with self._lock:
            self._state = "stopped"
            tasks = list(self._tasks)
        for task in tasks:
            task.cancel()
        for disposable in reversed(list(self._disposables)):
            try:
                disposable.dispose()
            except BaseException as error:
                self._report_error("cleanup failed", error)
        deadline = now() + STOP_TASKS_SECONDS
        for task in tasks:
            if task.join(max(deadline - now(), 0)).alive:
                message = f'Kward plugin {self.id} background task "{task.name}" did not stop before shutdown'
                self._environment.report(Diagnostic(message, self.source_path))

    def _run(self, task: Task, work: Callable[..., Any]) -> None:
        try:
            task.cancellation.raise_if_cancelled()
            self._finish(task, work(task.cancellation), None)
        except BaseException as error:
            self._finish(task, None, error)

    async def _run_on_loop(self, task: Task, work: Callable[..., Any]) -> None:
        running = asyncio.current_task()
        assert running
        task.cancellation.on_cancel(lambda: self._workers.soon(running.cancel))
        try:
            task.cancellation.raise_if_cancelled()
            self._finish(task, await work(task.cancellation), None)
        except BaseException as error:
            self._finish(task, None, error)

    def _finish(self, task: Task, value: Any, error: BaseException | None) -> None:
        end_if_forked(self._workers.pid, error)
        if error and not isinstance(error, Cancelled | asyncio.CancelledError):
            task.error = error
            self._report_error(f'background task "{task.name}" failed', error)
        with self._lock:
            del self._tasks[task]
        task._ended.set_result(value)

    def _report_error(self, what: str, error: BaseException) -> None:
        failure = failure_of(error, self.source_path)
        self._environment.report(failure.diagnostic(f"Kward plugin {self.id} {what}", self.source_path))
