"""A job on a Ray cluster. Workers read the files themselves, so all must see them under the same paths."""

import logging
import os
import re
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from earwitness.core.records import Failure, Input
from earwitness.errors import EarwitnessError, OptionError, error_line
from earwitness.files.batch import failure
from earwitness.merge.result import Outcome, Result
from earwitness.merge.spelling import Spelling
from earwitness.pipeline.options import Options
from earwitness.pipeline.pipeline import Pipeline
from earwitness.runtime.session import choose_device

MOST_FILES, MOST_BYTES = 16, 8_000_000  # in one task
AHEAD = 16  # tasks in flight for each worker, so that one long file does not leave the others idle
RETRIES = 3
CONNECT_S = 10

Inputs = list[Input | Failure]

log = logging.getLogger(__name__)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Gives the `ray` module. `local` starts a cluster that listens on loopback only."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this is what keeps it to loopback
        settings |= {"include_dashboard": False, "object_store_memory": 200_000_000}
    import ray

    if address.startswith("ray://") and find_spec("grpc") is None:
        raise OptionError(f"{address} needs Ray's client: pip install 'ray[client]'")
    try:
        _try_port(ray, address)
        ray.init(address, **settings)
    except (OSError, OverflowError, ValueError, RuntimeError) as error:
        raise OptionError(f"cannot reach Ray at {address}: {error_line(error)}") from error
    try:
        yield ray
    finally:
        ray.shutdown()


def _try_port(ray: Any, address: str) -> None:
    """Ray would try a wrong address for seven minutes."""
    if head := re.fullmatch(r"(ray://)?([\w.-]+):(\d+)", address):
        is_client, host, port = head.groups()
        if not is_client and host in ("localhost", "127.0.0.1"):
            host = ray.util.get_node_ip_address()  # as Ray does
        socket.create_connection((host, int(port)), CONNECT_S).close()


class Cluster:
    """Stands in for a Pipeline. Each of Ray's processes loads one once; a task whose process dies is run again."""

    def __init__(self, ray: Any, options: Options, spelling: Spelling) -> None:
        self._ray = ray
        on_gpus = _uses_gpus(ray, options.device.lower())
        threads = _threads_for_each(ray, options.threads, on_gpus)
        self._share = ("GPU", 1) if on_gpus else ("CPU", threads)
        device = "cuda" if on_gpus else options.device.lower().replace("auto", "cpu")
        self._setup = _Setup(os.getcwd(), replace(options, threads=threads, device=device), spelling)
        remote = ray.remote(num_cpus=threads, num_gpus=1 if on_gpus else 0, max_retries=RETRIES, max_calls=0)
        self._task = remote(_work)
        self.detector_name: str = self._get(remote(_detector_name).remote(self._setup))

    def process_many(self, inputs: Iterable[Input | Failure], progress: Callable[[float], None]) -> Iterator[Outcome]:
        """In the order of the inputs."""
        for done, outcome in enumerate(self._outcomes(inputs), 1):
            progress(done)
            yield outcome

    def _outcomes(self, inputs: Iterable[Input | Failure]) -> Iterator[Outcome]:
        pending: deque[tuple[Inputs, Any]] = deque()
        ahead = self._ahead()
        for number, group in enumerate(_groups(inputs), 1):
            pending.append((group, self._task.remote(self._setup, group)))
            if number % ahead == 0:
                ahead = self._ahead()  # the cluster may have grown
            while len(pending) >= ahead:
                yield from self._gather(*pending.popleft())
        while pending:
            yield from self._gather(*pending.popleft())

    def _ahead(self) -> int:
        kind, each = self._share
        return AHEAD * max(1, int(self._ray.cluster_resources().get(kind, 0) // each))

    def _gather(self, group: Inputs, task: Any) -> Iterator[Outcome]:
        errors = self._ray.exceptions
        try:
            outcomes = self._get(task)
        except (
            errors.WorkerCrashedError,
            errors.OutOfMemoryError,
            errors.NodeDiedError,
            errors.ObjectLostError,
        ) as error:
            if len(group) > 1:  # one of the files may be what kills the workers
                for item, alone in [(item, self._task.remote(self._setup, [item])) for item in group]:
                    yield from self._gather([item], alone)
                return
            cause = f"its worker died {RETRIES + 1} times ({type(error).__name__})"
            outcomes = [item if isinstance(item, Failure) else failure(item, cause) for item in group]
        for outcome in outcomes:
            if isinstance(outcome, Result):
                for warning in outcome.warnings:
                    log.warning("%s: %s", outcome.file, warning)
            yield outcome

    def _get(self, task: Any) -> Any:
        try:
            return self._ray.get(task)
        except self._ray.exceptions.RayTaskError as error:
            raise EarwitnessError(f"on a Ray worker: {error.cause}") from error


def _groups(inputs: Iterable[Input | Failure]) -> Iterator[Inputs]:
    """Short files travel together. The groups start small, so that a short list is spread over the workers too."""
    group: Inputs = []
    size = 0
    for number, item in enumerate(inputs):
        group.append(item)
        with suppress(OSError, ValueError):
            size += os.path.getsize(item.file)
        if len(group) >= min(MOST_FILES, 1 + number // 16) or size >= MOST_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _uses_gpus(ray: Any, device: str) -> bool:
    has_gpus = ray.cluster_resources().get("GPU", 0) >= 1
    if device == "cuda" and not has_gpus:
        raise OptionError("the Ray cluster has no GPU")
    if device == "auto" and has_gpus:
        return bool(ray.get(ray.remote(num_gpus=1)(choose_device).remote("auto")) == "cuda")
    return device == "cuda"


def _threads_for_each(ray: Any, wanted: int | None, on_gpus: bool) -> int:
    """By default one core, or a GPU's share of its node's cores."""
    needed = "GPU" if on_gpus else "CPU"
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get(needed)]
    threads = wanted or 1
    if on_gpus and not wanted:
        threads = max(1, min(int(node.get("CPU", 0) // node["GPU"]) for node in nodes))
    if threads < 1 or (nodes and threads > max(node.get("CPU", 0) for node in nodes)):
        raise OptionError(f"no node of the Ray cluster has {threads} cores: choose fewer threads")
    return threads


@dataclass(frozen=True)
class _Setup:
    folder: str
    options: Options
    spelling: Spelling


_loaded: list[tuple[_Setup, Pipeline]] = []  # in a worker: the one that its last task used


def _pipeline(setup: _Setup) -> Pipeline:
    if not _loaded or _loaded[0][0] != setup:
        with suppress(OSError):  # a node without that folder can still read absolute paths
            os.chdir(setup.folder)
        _loaded[:] = [(setup, Pipeline(setup.options, spelling=setup.spelling))]
    return _loaded[0][1]


def _detector_name(setup: _Setup) -> str:
    return _pipeline(setup).detector_name


def _work(setup: _Setup, group: Inputs) -> list[Outcome]:
    return list(_pipeline(setup).process_many(group))
