"""A job on a Ray cluster. Workers read the files themselves, so all must see them under the same paths."""

import json
import logging
import os
import re
import socket
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

from earwitness.core.records import Failure
from earwitness.errors import EarwitnessError, OptionError
from earwitness.merge.result import Result
from earwitness.pipeline.jobs import Job, Outcomes, Worker
from earwitness.runtime.session import choose_device

MOST_FILES, MOST_BYTES = 16, 8_000_000  # in one task
AHEAD = 16  # tasks in flight for each worker, so that one long file does not leave the others idle
RETRIES = 3
CONNECT_S = 10

Inputs = list[str | Failure]

log = logging.getLogger(__name__)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Gives the `ray` module. `local` starts a cluster that listens on loopback only."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this is what keeps it to loopback
    import ray

    own = {"include_dashboard": False, "object_store_memory": 200_000_000} if address == "local" else {}
    try:
        if head := re.fullmatch(r"([\w.-]+):(\d+)", address):  # Ray would try a wrong one for seven minutes
            host = ray.util.get_node_ip_address() if head[1] in ("localhost", "127.0.0.1") else head[1]  # as Ray does
            socket.create_connection((host, int(head[2])), CONNECT_S).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
    except (OSError, OverflowError, ValueError, RuntimeError) as error:
        raise OptionError(f"cannot reach Ray at {address}: {' '.join(str(error).split())[:200]}") from error
    try:
        yield ray
    finally:
        ray.shutdown()


class Cluster:
    """Stands in for a Worker. Each of Ray's processes loads the models once; a task whose process dies is run again."""

    def __init__(self, ray: Any, job: Job) -> None:
        self._ray, have = ray, ray.cluster_resources()
        gpus = int(have.get("GPU", 0)) * (job.device.lower() != "cpu")
        if gpus and job.device.lower() == "auto":
            gpus *= ray.get(ray.remote(num_gpus=1)(choose_device).remote("auto")) == "cuda"
        elif job.device.lower() == "cuda" and not gpus:
            raise OptionError("the Ray cluster has no GPU")
        nodes = [
            node["Resources"]
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("GPU" if gpus else "CPU")
        ]
        threads = job.threads or max(1, min((int(n.get("CPU", 0) // n["GPU"]) for n in nodes if gpus), default=1))
        if threads < 1 or (nodes and threads > max(node.get("CPU", 0) for node in nodes)):
            raise OptionError(f"no node of the Ray cluster has {threads} cores: change --threads")
        self._share = {"GPU": 1} if gpus else {"CPU": threads}
        job = replace(job, threads=threads, device="cuda" if gpus else job.device.lower().replace("auto", "cpu"))
        self._place = os.getcwd(), json.dumps(asdict(job))
        remote = ray.remote(num_cpus=threads, num_gpus=int(gpus > 0), max_retries=RETRIES, max_calls=0)
        self._task = remote(_work)
        self.detector_name, self.hidden = self._get(remote(_describe).remote(*self._place))

    def run(self, inputs: Iterable[str | Failure], progress: object = None) -> Outcomes:
        """In the order of the inputs."""
        pending: deque[tuple[Inputs, Any]] = deque()
        ahead = self._ahead()
        for number, group in enumerate(_groups(inputs), 1):
            pending.append((group, self._task.remote(*self._place, group)))
            ahead = ahead if number % ahead else self._ahead()  # the cluster may have grown
            while len(pending) >= ahead:
                yield from self._gather(*pending.popleft())
        while pending:
            yield from self._gather(*pending.popleft())

    def _ahead(self) -> int:
        ((kind, each),) = self._share.items()
        return AHEAD * max(1, int(self._ray.cluster_resources().get(kind, 0) // each))

    def _gather(self, group: Inputs, task: Any) -> Outcomes:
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
                for item, alone in [(item, self._task.remote(*self._place, [item])) for item in group]:
                    yield from self._gather([item], alone)
                return
            cause = f"its worker died {RETRIES + 1} times ({type(error).__name__})"
            outcomes = [item if isinstance(item, Failure) else Failure(item, cause) for item in group]
        for outcome in outcomes:
            for warning in outcome.warnings if isinstance(outcome, Result) else ():
                log.warning("%s: %s", outcome.file, warning)
            yield outcome

    def _get(self, task: Any) -> Any:
        try:
            return self._ray.get(task)
        except self._ray.exceptions.RayTaskError as error:
            raise EarwitnessError(f"on a Ray worker: {error.cause}") from error


def _groups(inputs: Iterable[str | Failure]) -> Iterator[Inputs]:
    """Short files travel together. The groups start small, so that a short list is spread over the workers too."""
    group: Inputs = []
    size = 0
    for number, item in enumerate(inputs):
        group.append(item)
        with suppress(OSError, ValueError):
            size += os.path.getsize(item) if isinstance(item, str) else 0
        if len(group) >= min(MOST_FILES, 1 + number // 16) or size >= MOST_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


@lru_cache(maxsize=1)
def _worker(folder: str, job: str) -> Worker:
    with suppress(OSError):  # a node without that folder can still read absolute paths
        os.chdir(folder)
    return Worker(Job(**json.loads(job)))


def _describe(folder: str, job: str) -> tuple[str, set[str]]:
    return _worker(folder, job).detector_name, _worker(folder, job).hidden


def _work(folder: str, job: str, group: Inputs) -> list[Result | Failure]:
    return list(_worker(folder, job).run(group))
