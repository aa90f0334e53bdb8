"""The command in real processes, alone or as hosts that meet on loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

SUPPORT = Path(__file__).parent


def start(*args, devices=1):
    environment = os.environ | {
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": str(devices),
        "JAX_DISABLE_MOST_OPTIMIZATIONS": str(args[0] == "train"),  # compiling takes longer than the run
        "PYTHONPATH": str(SUPPORT),
    }
    command = [sys.executable, "-m", "sketchzoo.app", *map(str, args)]
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(process, status=0):
    """The process's output, once it has ended with that status."""
    try:
        output = process.communicate(timeout=240)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    return output


def host_options(index, port, count=2):
    return [f"--coordinator=127.0.0.1:{port}", f"--processes={count}", f"--process-index={index}"]


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextlib.contextmanager
def two_hosts(*args):
    """Two processes of two devices each."""
    port = free_port()
    hosts = [start(*args, *host_options(index, port), devices=2) for index in range(2)]
    try:
        yield hosts
    finally:
        for host in hosts:
            host.kill()


def train_args(architecture, dataset, workdir, **overrides):
    settings = [f"--config.{key.replace('__', '.')}={value}" for key, value in overrides.items()]
    config = f"--config={SUPPORT / 'tiny.py'}:{architecture}"
    return ["train", config, f"--config.data.path={dataset}", f"--workdir={workdir}", *settings]


def wait_until(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline
        time.sleep(0.005)
