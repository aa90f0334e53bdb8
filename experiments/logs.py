"""A run's progress bar, log lines and TensorBoard events."""

import contextlib
import logging
import tempfile
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import tqdm
from etils import epath
from tensorboardX import summary
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog

from sketchzoo.geometry.storage import copy_folder, is_remote

_log = logging.getLogger(__name__)


class Logs(contextlib.ExitStack):
    """Only one process makes one. A remote workdir's events are written locally, until `upload`."""

    def __init__(self, workdir: epath.Path, step: int, steps: int):
        super().__init__()
        self._destination = self._folder = workdir / "logs"
        if is_remote(workdir):
            self._folder = epath.Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._folder.mkdir(exist_ok=True)
        self.callback(self.upload)
        # Not `SummaryWriter`, whose thread dies on a full disk and leaves training waiting for it.
        self._events = EventsWriter(str(self._folder / "events"), f".{step}")
        self.callback(self._events.close)
        # This hides what a killed run logged after its last checkpoint.
        self._write(step + 1, session_log=SessionLog(status=SessionLog.START))
        self._bar = self.enter_context(tqdm.tqdm(initial=step, total=steps, unit="step", disable=None))

    def advance(self) -> None:
        self._bar.update()

    def scalars(self, step: int, section: str, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self._write(step, summary=summary.scalar(f"{section}/{name}", value))
        text = ", ".join(f"{name} {value:.4g}" for name, value in values.items())
        if section == "train" and not self._bar.disable:
            self._bar.set_postfix_str(text)
        else:
            with self._bar.external_write_mode():
                _log.info("step %d, %s: %s", step, section, text)

    def picture(self, step: int, name: str, picture: np.ndarray) -> None:
        """uint8 [h, w, 3]"""
        self._write(step, summary=summary.image(name, picture, dataformats="HWC"))

    def upload(self) -> None:
        if self._folder != self._destination:
            copy_folder(self._folder, self._destination)

    def _write(self, step: int, **content: Any) -> None:
        self._events.write_event(Event(wall_time=time.time(), step=step, **content))
        self._events.flush()
