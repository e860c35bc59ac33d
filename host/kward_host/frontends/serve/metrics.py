"""Counts and times, for Prometheus. Plain numbers are kept, since every hook's run pays for them."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.outcome import combine

HOOKS = 2000  # Ids can change with every reload, and the ones that are gone are never forgotten.
_OTHER = ("other", "other")
_BOUNDS_MS = (0.1, 0.5, 1, 5, 10, 50, 100, 500, 1000, 5000, 30_000)


class _Tally:
    """The runs of one hook since the server started."""

    __slots__ = ("buckets", "decisions", "failures", "milliseconds")

    def __init__(self) -> None:
        self.buckets = [0] * (len(_BOUNDS_MS) + 1)
        self.milliseconds = 0.0
        self.failures = 0
        self.decisions: Counter[str] = Counter()  # A run that has none allowed.

    @property
    def runs(self) -> int:
        return sum(self.buckets)


class Metrics(Collector):
    """The app's counts, for as long as it lives. No label comes from a request: only events that ran hooks count."""

    def __init__(self) -> None:
        self.refused: Counter[int] = Counter()
        self.undecided = 0
        self._tallies: dict[tuple[str, str], _Tally] = {}  # By event and id.
        self._decisions: Counter[tuple[str, str]] = Counter()

    def decided(self, stage: Stage) -> None:
        name, tallies = stage.event.name, self._tallies
        for hook, _, milliseconds, decided in stage.steps:
            tally = tallies.get((name, hook.id)) or self._new_tally(name, hook.id)
            tally.buckets[bisect_left(_BOUNDS_MS, milliseconds)] += 1
            tally.milliseconds += milliseconds
            if decided:
                tally.decisions[decided.decision.decision] += 1
                tally.failures += decided.failure is not None
        decision = combine([decision for _, decision in stage.decisions]).decision if stage.decisions else "allow"
        known = (name, decision) in self._decisions or len(self._decisions) < HOOKS
        self._decisions[name if known else "other", decision] += 1

    def collect(self) -> Iterator[Metric]:
        events = _counter("decisions", "Events that ran hooks.", "event", "decision")
        for labels, count in self._decisions.items():
            events.add_metric(labels, count)
        decisions = _counter("hook_decisions", "Runs of a hook.", "event", "hook", "decision")
        failures = _counter("hook_failures", "Runs of a hook that failed.", "event", "hook")
        times = HistogramMetricFamily("kward_host_hook_seconds", "The time of a hook's run.", labels=("event", "hook"))
        bounds = [*(str(bound / 1000) for bound in _BOUNDS_MS), "+Inf"]
        for hook, tally in self._tallies.items():
            for word, count in (tally.decisions + Counter(allow=tally.runs - tally.decisions.total())).items():
                decisions.add_metric((*hook, word), count)
            failures.add_metric(hook, tally.failures)
            times.add_metric(hook, list(zip(bounds, accumulate(tally.buckets), strict=True)), tally.milliseconds / 1000)
        undecided = _counter("undecided", "Events that got the safe answer, because the hooks could not be asked.")
        undecided.add_metric((), self.undecided)
        refused = _counter("refused", "Requests that got an error status.", "status")
        for status, count in self.refused.items():
            refused.add_metric([str(status)], count)
        yield from (events, decisions, failures, times, undecided, refused)

    def _new_tally(self, event: str, hook_id: str) -> _Tally:
        return self._tallies.setdefault((event, hook_id) if len(self._tallies) < HOOKS else _OTHER, _Tally())


def _counter(name: str, meaning: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"kward_host_{name}", meaning, labels=labels)
