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
    helpers = checkpoint.load_helpers(run.helpers, output, {})

    card = Card(
        architecture=run.config["architecture"],
        config=run.config,
        framing={"ink_share": INK_SHARE, "size": run.sketch_size},
        training_data=run.inherited_sources + run.sources,
        command=run.command,
        compute={"step": step, "steps_trained": progress.step, "seconds": progress.seconds},
        scores=[],
        checksums={},
        helper_checksums={
            run.helpers[field]: helper.card.checksum for field, helper in helpers.items() if helper.card
        },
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
