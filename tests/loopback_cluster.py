"""A real Ray cluster on loopback, which reports to nobody and looks nothing up."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Keeps Ray on loopback. Otherwise it finds its own address by way of a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass
class Cluster:
    folder: Path
    address: str
    nodes: list[psutil.Process]
    """The head is first."""


def kill(process):
    """With all that it started, as a power cut would."""
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()


@contextmanager
def loopback_cluster(*cpus):
    """A node for each number of CPUs. This process and its children may join the cluster."""
    login = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    # A socket's path must be short.
    with (
        TemporaryDirectory(prefix="r", dir="/tmp") as folder,
        patch.dict(os.environ, login),
        psutil.Popen(
            [sys.executable, "-P", __file__, json.dumps(cpus)],
            # The nodes know nothing of this process's keys or import path.
            env={
                "PATH": os.environ["PATH"],
                "HOME": folder,
                "RAY_TMPDIR": folder,
                **QUIET,
                **login,
            },
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as launcher,
    ):
        try:
            address, *pids = json.loads(launcher.stdout.readline())
            yield Cluster(Path(folder), address, list(map(psutil.Process, pids)))
        finally:
            kill(launcher)


def _launch(cpus):
    from ray import cluster_utils
    from ray._private.node import Node

    each = {
        "node_ip_address": "127.0.0.1",
        # With no TPU, Ray does not ask a cloud about its TPUs.
        "resources": {"TPU": 0},
        "include_log_monitor": False,
        "dashboard_agent_listen_port": 0,
        "include_dashboard": False,
        "no_monitor": True,
    }
    # With the dashboard and usage stats off, this server still asks the clouds' metadata servers
    # where it is, and tells Ray's makers that the stats are off. So it is never started.
    with patch.object(Node, "start_api_server"):
        cluster = cluster_utils.Cluster()
        nodes = [cluster.add_node(**each, num_cpus=count) for count in cpus]
    pids = [node.all_processes["raylet"][0].process.pid for node in nodes]
    print(json.dumps([cluster.address, *pids]), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _launch(json.loads(sys.argv[1]))
