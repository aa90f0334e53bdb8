import os
import socket

import bucket as fake_bucket
import fsspec
import jax
import pytest
from etils.epath import backend
from tiny import tiny_config

from sketchzoo import datasets, experiments, zoo
from sketchzoo.geometry import locks

zoo.keep_freed_memory()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share compiled programs and fixtures, by architecture or else by file, go to one worker."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        item.add_marker(pytest.mark.xdist_group(parameters.get("architecture", item.path.stem)))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SKETCHZOO_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    zoo.use_compilation_cache()


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Fails a test that tries to reach another machine, even if a library swallows the error."""
    attempts = []
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def check(host):
        if host not in (None, "localhost", "127.0.0.1", "::1"):
            attempts.append(host)
            raise OSError(f"tests may not reach {host}")

    def guarded_look_up(host, *args, **kwargs):
        check(host)
        return look_up(host, *args, **kwargs)

    def guarded_connect(self, address):
        if isinstance(address, tuple):
            check(address[0])
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    yield
    assert not attempts


@pytest.fixture
def unoptimized():
    """Halves the time to compile, for runs of a few steps. `processes.start` does the same for `train`."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture
def bucket(monkeypatch):
    """Makes `gs://bucket` an object store in memory."""
    store = fake_bucket.Bucket()
    local = fsspec.filesystem("file")
    monkeypatch.setattr(
        backend.fsspec_backend, "_get_filesystem", lambda name: store if name == "gcs" else local
    )
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.0)
    return store


@pytest.fixture(scope="session")
def chairs_recipe():
    sources = datasets.procedural_sources("chair", 12, seed=77)
    return datasets.Recipe(
        {"train": sources[:4], "validation": sources[4:7], "test": sources[7:]}, credit="ours"
    )


@pytest.fixture(scope="session")
def chairs(tmp_path_factory, chairs_recipe):
    """A built dataset: 4 training, 3 validation and 5 test chairs."""
    return datasets.build_dataset(chairs_recipe, tmp_path_factory.mktemp("chairs"), workers=1)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory, chairs):
    """The folder of a tiny PSGN, briefly trained on `chairs`."""
    folder = tmp_path_factory.mktemp("checkpoint")
    experiments.train(tiny_config("psgn", chairs, steps=8), folder / "run")
    experiments.export(folder / "run", folder / "psgn")
    return folder / "psgn"
