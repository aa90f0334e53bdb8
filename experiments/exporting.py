"""From a run to a checkpoint that `zoo.load` opens."""

import logging

from etils import epath

from sketchzoo.experiments.snapshots import Snapshots
from sketchzoo.experiments.workdir import Run
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.storage import PathLike
from sketchzoo.sketches.framing import INK_SHARE
from sketchzoo.zoo import checkpoint
from sketchzoo.zoo.cards import CARD_NAME, Card

_log = logging.getLogger(__name__)


def export(
    workdir: PathLike, output: PathLike, *, last: bool = False, half: bool = False, overwrite: bool = False
) -> Card:
    """Takes the weights that were best on validation, or the newest if asked to or if there was none."""
    workdir, output = epath.Path(workdir), epath.Path(output)
    run, snapshots = Run.read(workdir), Snapshots(workdir)
    progress = snapshots.newest()
    if not progress.step:
        raise InputError(f"{workdir}: has no whole checkpoint")
    if progress.step < run.config["steps"]:
        _log.warning("%s has only reached step %d of %d", workdir, progress.step, run.config["steps"])
    step = progress.step if last or progress.best_step is None else progress.best_step
    if not snapshots.is_whole(step):
        raise InputError(
            f"{workdir}: the best checkpoint, of step {step}, is damaged; --last takes the newest"
        )
    variables = snapshots.read(step)["variables"]
    variables = checkpoint.to_half(variables) if half else variables
    fed_by = {field: helper for source in run.sources for field, helper in source.get("helpers", {}).items()}
    names = {field: helper["name"] for field, helper in fed_by.items()} | run.helpers
    helpers = checkpoint.load_helpers(names, output, {h["name"]: h["checksum"] for h in fed_by.values()})
    redrawn = {"simplifier": names["sketch"]} if "sketch" in names else {}

    card = Card(
        architecture=run.config["architecture"],
        config=run.config,
        framing={"ink_share": INK_SHARE, "size": run.sketch_size} | redrawn,
        training_data=run.inherited_sources + run.sources,
        command=run.command,
        compute={"step": step, "steps_trained": progress.step, "seconds": progress.seconds},
        scores=[],
        checksums={},
        helper_checksums={names[field]: helper.reference["checksum"] for field, helper in helpers.items()},
    )
    _check_room(output, overwrite)
    return checkpoint.save(output, variables, card, run.trained_on)


def _check_room(output: epath.Path, overwrite: bool) -> None:
    if (output / CARD_NAME).exists():
        if not overwrite:
            raise InputError(f"{output}: already holds a checkpoint; pass --overwrite to replace it")
        Card.read(output)  # someone else's file of that name is refused
    elif output.exists() and not (output.is_dir() and checkpoint.is_vacant(output)):
        raise InputError(f"{output}: already exists and is not a checkpoint; name a new folder")
