"""`--ray`, on clusters that these tests start on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from media import write

TWO_NODES = """
import sys
from ray.cluster_utils import Cluster
node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
second = cluster.add_node(**node)
print(cluster.address, flush=True)
sys.stdin.readline()
cluster.remove_node(second, allow_graceful=False)
print("removed", flush=True)
sys.stdin.read()
cluster.shutdown()
"""
CLIENT_SERVER = """
import socket, sys, time
from ray.cluster_utils import Cluster
port = int(sys.argv[1])
node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
node |= {"include_dashboard": False, "ray_client_server_port": port}
cluster = Cluster(initialize_head=True, head_node_args=node)
for _ in range(600):
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            break
    time.sleep(0.1)
print("ready", flush=True)
sys.stdin.read()
cluster.shutdown()
"""
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
UNNICED = {"RAY_worker_niceness": "0"}  # or the workers starve on a busy machine
QUICK = {"RAY_health_check_period_ms": "500", "RAY_health_check_initial_delay_ms": "0"}


@pytest.fixture
def expected(cli, tmp_path, talk_samples):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "broken.wav").write_text("no audio")
    for number in range(150):
        write(tmp_path / "in" / f"{number}.wav", np.tile(talk_samples, 2)[number * 500 :])
    return cli("detect", "in", "--json", "-").stdout


def start(tmp_path, address, **environment):
    """Returns once the run has written a record."""
    command, out = [sys.executable, "-m", "earwitness", "detect", "in", "--json", "out.jsonl"], tmp_path / "out.jsonl"
    process = subprocess.Popen([*command, "--ray", address], cwd=tmp_path, env=os.environ | environment)
    while process.poll() is None and not (out.exists() and out.stat().st_size):
        time.sleep(0.02)
    return process


def busy_workers(cluster):
    found = []
    for process in psutil.Process(cluster).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if "ray::_work" in "".join(process.cmdline()) else []
    return found


def test_two_nodes_lose_a_worker_and_then_a_node(tmp_path, expected):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", TWO_NODES], env=os.environ | LOOPBACK | QUICK | UNNICED, **pipes
    ) as cluster:
        run = start(tmp_path, cluster.stdout.readline().strip(), **LOOPBACK)
        while not (workers := busy_workers(cluster.pid)):
            assert run.poll() is None
        workers[0].kill()
        print(file=cluster.stdin, flush=True)
        assert len((tmp_path / "out.jsonl").read_text().splitlines()) < 151
        assert (cluster.stdout.readline(), run.wait(120)) == ("removed\n", 1)
    assert (tmp_path / "out.jsonl").read_text() == expected


def test_a_local_cluster_listens_only_on_loopback(tmp_path, expected):
    run = start(tmp_path, "local", **UNNICED)
    sockets = [s for p in psutil.Process(run.pid).children(True) for s in p.net_connections() if s.status == "LISTEN"]
    assert run.wait(120) == 1
    assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets} == {"127.0.0.1"}
    assert (tmp_path / "out.jsonl").read_text() == expected
    assert len([json.loads(line) for line in expected.splitlines()]) == 151


def test_a_clients_address(cli, talk):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", CLIENT_SERVER, str(port)]
    with subprocess.Popen(command, env=os.environ | LOOPBACK | UNNICED, **pipes) as cluster:
        assert cluster.stdout.readline() == "ready\n"
        words = ("--words", talk.with_suffix(".json"), "--tags", "dia")
        run = cli("transcribe", talk, *words, "--ray", f"ray://127.0.0.1:{port}", **LOOPBACK)
    assert (run.returncode, run.stdout) == (0, cli("transcribe", talk, *words).stdout)


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_a_wrong_address_is_an_error(cli, talk, monkeypatch, scheme):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        run = cli("detect", talk, "--ray", f"{scheme}127.0.0.1:{closed.getsockname()[1]}")
    assert run.returncode == 2
    assert "cannot reach Ray" in run.stderr
    assert "refused" in run.stderr
