"""The same prediction on Ray. The caller reads and writes, so workers need only declv and the model."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from itertools import cycle
from typing import Any

from declv.errors import DeclvError, install_line
from declv.events.predict.graph import Graph
from declv.events.predict.settings import Settings
from declv.events.predict.texts import Text, text_batches

_BATCHES_A_WORKER = 4
"""Sent ahead, so that no worker waits while the results are taken in order."""
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
# Even without usage statistics, a new Ray asks cloud metadata addresses where it runs. This sends that nowhere.
_NO_HTTP = {"http_proxy": "http://127.0.0.1:9", "no_proxy": "127.0.0.1,localhost"}


class _Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _extractor(self) -> Any:
        from declv.events.predict.extractor import load_extractor

        return load_extractor(self._settings)

    def graphs(self, texts: list[Text]) -> list[Graph] | str:
        """An error that the user can fix goes back as its message, since Ray would bury it in tracebacks."""
        try:
            return list(self._extractor.graphs(texts))
        except DeclvError as error:
            return str(error)


@contextmanager
def _connection(workers: int) -> Iterator[int]:
    """Join the cluster that RAY_ADDRESS names, or start one here. Gives the cores for each worker."""
    local = os.environ.get("RAY_ADDRESS", "local") in ("", "local")
    cores = max(1, (os.cpu_count() or 1) // workers) if local else 1
    options: dict[str, Any] = {}
    if local:
        own = {name: os.environ.get(name, os.environ.get(name.upper(), "")) for name in _NO_HTTP}
        os.environ.update(_LOOPBACK_ONLY | _NO_HTTP)
        options = {"address": "local", "num_cpus": workers * cores, "include_dashboard": False}
        options["runtime_env"] = {"env_vars": own}
    import ray

    try:
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, ValueError) as error:
        raise DeclvError(f"Can't start or reach Ray: {error} Check RAY_ADDRESS.") from None
    try:
        yield cores
    finally:
        ray.shutdown()


def graphs_on_ray(texts: Iterable[Text], settings: Settings, workers: int) -> Iterator[Graph]:
    """In order. A worker's batch is one of the one-process run, so both compute the same."""
    if find_spec("ray") is None:
        raise DeclvError(f"--workers needs Ray, which is not installed. Run: {install_line('ray')}")
    with _connection(workers) as cores:
        import ray

        gpus, cores = int(settings.hardware.device.startswith("cuda")), 1 if settings.exported else cores
        kind: Any = ray.remote(num_cpus=cores, num_gpus=gpus, max_restarts=3, max_task_retries=3)(_Worker)
        actors, sent = [kind.remote(replace(settings, cores=cores)) for _ in range(workers)], deque[Any]()

        def finished(left: int) -> Iterator[Graph]:
            while len(sent) > left:
                if isinstance(graphs := ray.get(sent.popleft()), str):
                    raise DeclvError(graphs)
                yield from graphs

        for actor, batch in zip(cycle(actors), text_batches(texts)):
            sent.append(actor.graphs.remote(batch))
            yield from finished(workers * _BATCHES_A_WORKER)
        yield from finished(0)
