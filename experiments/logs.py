"""A run's progress bar, log lines and TensorBoard events."""

import contextlib
import logging
import tempfile
from collections.abc import Mapping

import numpy as np
import tqdm
from etils import epath
from tensorboardX import SummaryWriter

from sketchzoo.geometry.storage import copy_folder, is_remote

_log = logging.getLogger(__name__)


class Logs(contextlib.ExitStack):
    """Only one process makes one. Events for a remote workdir are written locally, and uploaded on `flush`."""

    def __init__(self, workdir: epath.Path, step: int, steps: int):
        super().__init__()
        self._destination = self._folder = workdir / "logs"
        if is_remote(workdir):
            self._folder = epath.Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.callback(self._upload)
        # Purging hides what a killed run logged after its last checkpoint.
        self._events = self.enter_context(SummaryWriter(str(self._folder), purge_step=step + 1, flush_secs=20))
        self._bar = self.enter_context(tqdm.tqdm(initial=step, total=steps, unit="step", disable=None))

    def advance(self) -> None:
        self._bar.update()

    def scalars(self, step: int, section: str, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self._events.add_scalar(f"{section}/{name}", value, step)
        text = ", ".join(f"{name} {value:.4g}" for name, value in values.items())
        if section == "train" and not self._bar.disable:
            self._bar.set_postfix_str(text)
        else:
            with self._bar.external_write_mode():
                _log.info("step %d, %s: %s", step, section, text)

    def picture(self, step: int, name: str, picture: np.ndarray) -> None:
        """uint8 [h, w, 3]"""
        self._events.add_image(name, picture, step, dataformats="HWC")

    def flush(self) -> None:
        self._events.flush()
        self._upload()

    def _upload(self) -> None:
        if self._folder != self._destination:
            copy_folder(self._folder, self._destination)
