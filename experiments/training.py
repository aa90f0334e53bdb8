"""The one training loop."""

import contextlib
import dataclasses
import functools
import logging
import math
import time
from collections.abc import Callable, Iterator

import jax
import numpy as np
from etils import epath
from ml_collections import ConfigDict

from sketchzoo.datasets.feed import Feed
from sketchzoo.experiments import devices
from sketchzoo.experiments.config import as_json, check_config
from sketchzoo.experiments.logs import Logs
from sketchzoo.experiments.snapshots import Progress, Snapshots
from sketchzoo.experiments.starting import begin_run, starting_variables
from sketchzoo.experiments.step import Metrics, Phase, State, plan_phases
from sketchzoo.experiments.validation import validate, validation_picture
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.locks import exclusive
from sketchzoo.geometry.storage import PathLike, write_locally
from sketchzoo.zoo.batch import Batch
from sketchzoo.zoo.contract import Model
from sketchzoo.zoo.registry import create

_STEPS_BEFORE_PROFILE = 10
_log = logging.getLogger(__name__)


def train(config: ConfigDict, workdir: PathLike, feed: Feed | None = None, command: str = "") -> Progress:
    """Trains, or continues the run in `workdir`. After SIGTERM it returns early, with the run saved.

    `feed` replaces the datasets that the config names. `command` is recorded for the checkpoint's card.
    """
    check_config(config)
    workdir = epath.Path(workdir)
    rows = devices.local_rows(config.batch_size, config.accumulation)
    model = create(config.architecture, config.model.to_dict())
    phases = plan_phases(model, config)
    if feed is None:
        from sketchzoo.experiments.feeds import open_feed  # arrays in memory need neither TFDS nor Grain

        feed = devices.on_each(lambda: open_feed(config, model))

    with contextlib.ExitStack() as stack:
        stack.enter_context(_naming(workdir))
        snapshots = Snapshots(workdir)
        settings = as_json(config)
        settings["data"] |= {"path": None, "workers": None}  # which may differ from host to host
        if len(set(map(str, devices.gather([settings, feed.sources])))) > 1:
            raise InputError(f"{workdir}: the hosts were given different configs or data")

        def take_workdir() -> dict:
            snapshots.check_lock = stack.enter_context(exclusive(workdir, "training"))
            return dataclasses.asdict(begin_run(workdir, snapshots, model, config, feed, command))

        progress = Progress(**devices.on_leader(take_workdir))
        if progress.step >= config.steps:
            _log.info("%s: already finished, at step %d", workdir, progress.step)
            return progress
        _log.info(
            "%s step %d on %s",
            "Resuming from" if progress.step else "Starting at",
            progress.step,
            devices.describe(),
        )

        stack.callback(snapshots.wait)
        batches = devices.prefetched(
            feed.batches(progress.step, config.batch_size, rows.ravel().tolist()), rows
        )
        loop = _Loop(
            config,
            workdir,
            model,
            feed,
            snapshots,
            progress,
            batches=stack.enter_context(contextlib.closing(batches)),
            logs=stack.enter_context(Logs(workdir, progress.step, config.steps))
            if devices.is_leader()
            else None,
            is_preempted=stack.enter_context(devices.preemption()),
        )
        loop.run(phases)
        devices.on_leader(snapshots.wait)
        return loop.progress


@contextlib.contextmanager
def _naming(workdir: epath.Path) -> Iterator[None]:
    """A failed write, as on a full disk, does not say which file it was for."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(workdir)
        raise


@dataclasses.dataclass
class _Loop:
    config: ConfigDict
    workdir: epath.Path
    model: Model
    feed: Feed
    snapshots: Snapshots
    progress: Progress  # as of the last save
    batches: Iterator[Batch]
    logs: Logs | None
    is_preempted: Callable[[int], bool]

    def __post_init__(self) -> None:
        self._step = self._first_step = self.progress.step
        self._metrics: list[Metrics] = []  # still on the devices
        self._waited = 0.0
        self._logged_at = self._saved_at = time.perf_counter()

    def run(self, phases: list[Phase]) -> None:
        state = devices.on_each(lambda: self._first_state(phases))
        for phase in phases:
            if self._step >= phase.stop:
                continue
            if self._step == phase.start:
                state = jax.device_get(jax.jit(phase.fresh_state)(state["variables"]))
                self.progress = dataclasses.replace(self.progress, best_step=None, best_error=None)
            state = devices.replicate(state)  # lets go of the host's copy, which can be gigabytes
            state, preempted = self._run_phase(phase, state)
            if preempted:
                _log.info("Stopped by SIGTERM at step %d; the same command continues from there", self._step)
                return

    def _first_state(self, phases: list[Phase]) -> State:
        if not self._step:
            return {"variables": starting_variables(self.model, self.config)}
        phase = next(phase for phase in phases if self._step <= phase.stop)
        return self.snapshots.restore(self._step, template=phase.argument_shapes()[0])

    def _run_phase(self, phase: Phase, state: State) -> tuple[State, bool]:
        """Runs to the phase's end. Returns the state on the host, and whether SIGTERM cut it short."""
        config = self.config
        train_step = devices.parallel(phase.train_step, donate=True)
        validation_step = devices.parallel(phase.validation_step)
        with contextlib.ExitStack() as profile:
            while True:
                if config.profile_steps and self._step == self._first_step + _STEPS_BEFORE_PROFILE:
                    self._start_profile(profile)
                started = time.perf_counter()
                batch = next(self.batches)
                self._waited += time.perf_counter() - started
                state, metrics = train_step(state, batch)
                self._metrics.append(metrics)
                self._step += 1
                if self.logs:
                    self.logs.advance()
                if (
                    config.profile_steps
                    and self._step == self._first_step + _STEPS_BEFORE_PROFILE + config.profile_steps
                ):
                    jax.block_until_ready(state)
                    profile.close()

                # Up to here nothing waits for the devices, and between logs nothing below runs.
                preempted, finished = self.is_preempted(self._step), self._step == phase.stop
                validates = self.feed.validation_size > 0 and (
                    finished or self._step % config.validate_every == 0
                )
                saves = preempted or finished or validates or self._step % config.save_every == 0
                if saves or self._step % config.log_every == 0:
                    self._log_metrics()
                if saves:
                    host_state = self._finite_copy(state)
                    if validates:
                        scores = self._validate(validation_step, state)
                    self._save(host_state)
                    if validates:  # after the save, since a young model's shape can fail to be drawn
                        self._log(functools.partial(self._show_validation, scores, host_state))
                    self._log(Logs.upload)
                    if preempted or finished:
                        return host_state, preempted
                    self._logged_at = time.perf_counter()

    def _start_profile(self, stack: contextlib.ExitStack) -> None:
        if devices.is_leader():
            folder = stack.enter_context(write_locally(self.workdir / "logs"))
            stack.enter_context(jax.profiler.trace(folder))

    def _log_metrics(self) -> None:
        steps = devices.first_replica(self._metrics)
        for step, values in enumerate(steps, self._step - len(steps) + 1):
            if not all(np.isfinite(value) for name, value in values.items() if name.endswith("/loss")):
                raise self._diverged(f"the loss is not finite at step {step}")
        elapsed = time.perf_counter() - self._logged_at

        def write(logs: Logs) -> None:
            means = {
                name.removeprefix("main/"): float(np.mean([values[name] for values in steps]))
                for name in steps[0]
            }
            speed = {
                "examples_per_second": len(steps) * self.config.batch_size / elapsed,
                "data_wait_share": self._waited / elapsed,
            }
            logs.scalars(self._step, "train", means | speed)
            self.snapshots.wait(block=False)

        self._log(write)
        self._metrics, self._waited, self._logged_at = [], 0.0, time.perf_counter()

    def _log(self, write: Callable[[Logs], None]) -> None:
        """The leader writes, and if that fails, as on a full disk, every host stops."""

        def on_leader() -> None:
            assert self.logs
            with _naming(self.workdir):
                write(self.logs)

        devices.on_leader(on_leader)

    def _finite_copy(self, state: State) -> State:
        host_state = devices.first_replica(state)
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(host_state)):
            raise self._diverged(f"the weights or the optimizer's state are not finite at step {self._step}")
        return host_state

    def _diverged(self, cause: str) -> InputError:
        return InputError(
            f"{self.workdir}: {cause}; the checkpoints up to step {self.progress.step} are untouched. "
            "In a new workdir, try a lower optimizer.learning_rate, or optimizer.clip_norm"
        )

    def _validate(self, validation_step: Callable, state: State) -> dict[str, float]:
        part_size = self.config.batch_size // self.config.accumulation
        values = validate(validation_step, state["variables"], self.feed, part_size)
        error, best = values.get("error", values["loss"]), self.progress.best_error
        if error < (math.inf if best is None else best):
            self.progress = dataclasses.replace(self.progress, best_step=self._step, best_error=error)
        return values

    def _show_validation(self, scores: dict[str, float], host_state: State, logs: Logs) -> None:
        logs.scalars(self._step, "validation", scores)
        picture = validation_picture(self.model, jax.device_put(host_state["variables"]), self.feed)
        logs.picture(self._step, "validation/reconstructions", picture)

    def _save(self, host_state: State) -> None:
        now, seconds, hardware = time.perf_counter(), self.progress.seconds, devices.describe()
        seconds = seconds | {hardware: round(seconds.get(hardware, 0) + now - self._saved_at, 1)}
        self.progress = dataclasses.replace(self.progress, step=self._step, seconds=seconds)
        self._saved_at = now
        devices.on_leader(lambda: self.snapshots.save(host_state, self.progress))
