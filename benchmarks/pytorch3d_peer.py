"""PyTorch3D's CPU build needs an old Python, so it runs as a process in an environment of its own."""

import contextlib
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


class PyTorch3D(contextlib.ExitStack):
    def __init__(self, python: Path):
        super().__init__()
        self._python, self.folder = python, Path(self.enter_context(tempfile.TemporaryDirectory()))
        command = [python, Path(__file__).with_name("pytorch3d_worker.py")]
        self._process = self.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )

    def ask(self, request: str) -> str:
        """One of the worker's commands. The reply names its version."""
        print(request, file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline().strip()):
            raise SystemExit(f"{self._python}: PyTorch3D did not answer")
        return reply

    def search(self, a: Any, b: Any, both_ways: bool) -> list[Any]:
        """A `twins.shared.Search`, by the kernel under PyTorch3D's Chamfer distance."""
        path = self.folder / "search.npz"
        np.savez(path, a=a.detach().numpy(), b=b.detach().numpy(), both_ways=both_ways)
        self.ask(f"search {path}")
        with np.load(path) as found:
            return [a.new_tensor(indices).long() for indices in found.values()]
