"""How a run starts: its claim on the workdir, and its first weights."""

import dataclasses
import logging

import jax
import numpy as np
from etils import epath
from flax import traverse_util
from ml_collections import ConfigDict

from sketchzoo.datasets.feed import Feed
from sketchzoo.experiments.config import as_json
from sketchzoo.experiments.snapshots import Progress, Snapshots
from sketchzoo.experiments.step import derive_key
from sketchzoo.experiments.workdir import Run, has_run
from sketchzoo.geometry.errors import InputError
from sketchzoo.zoo.cards import shape_tag
from sketchzoo.zoo.checkpoint import load
from sketchzoo.zoo.contract import Model, Variables, initialize
from sketchzoo.zoo.imagenet import with_resnet_weights

_log = logging.getLogger(__name__)


def begin_run(
    workdir: epath.Path, snapshots: Snapshots, model: Model, config: ConfigDict, feed: Feed, command: str
) -> Progress:
    """Records a new run, or checks that this is the one already there. Returns where to go on from."""
    if snapshots.exist():
        run = Run.read(workdir)
        run.check_continues(workdir, as_json(config), feed.sources, may_extend=len(model.stages()) == 1)
        if config.steps != run.config["steps"]:
            command = f"{run.command} && {command}"
            dataclasses.replace(run, config=as_json(config), command=command).write(workdir)
        return snapshots.newest()

    if has_run(workdir):
        Run.read(workdir)  # refuses someone else's file; a run of ours that saved nothing is replaced
    trained_on, inherited = {shape_tag(identity) for identity in feed.trained_on}, []
    if config.init_from and (parent := load(config.init_from)).card:
        trained_on, inherited = trained_on | parent.trained_on, parent.card.training_data
    size, helpers = model.needs().sketch_size, model.helpers()
    Run(as_json(config), feed.sources, sorted(trained_on), command, size, inherited, helpers).write(workdir)
    return Progress()


def starting_variables(model: Model, config: ConfigDict) -> Variables:
    key = derive_key(config.seed, "initialize")
    variables = jax.device_get(jax.jit(initialize, static_argnums=0)(model, key))
    if config.init_from:
        return _with_modules(variables, config.init_from, config.init_modules or tuple(variables["params"]))
    if config.encoder_weights:
        _log.info("Loading the encoder from %s", config.encoder_weights)
        return with_resnet_weights(variables, config.encoder_weights)
    return variables


def _with_modules(variables: Variables, checkpoint: str, modules: tuple[str, ...]) -> Variables:
    """Replaces those top-level submodules' variables with a checkpoint's."""

    def chosen(source: Variables) -> dict:
        return {path: x for path, x in traverse_util.flatten_dict(source).items() if path[1] in modules}

    if unknown := set(modules) - variables["params"].keys():
        raise InputError(
            f"config.init_modules: no {min(unknown)}; there are {', '.join(variables['params'])}"
        )
    offered, wanted = jax.device_get(chosen(load(checkpoint).variables)), chosen(variables)
    if "branches" in variables["params"]:  # which can stand in for the encoder's first convolution
        offered = {path: x for path, x in offered.items() if path in wanted or "conv1" not in path}
    if jax.tree.map(np.shape, offered) != jax.tree.map(np.shape, wanted):
        raise InputError(f"{checkpoint}: its weights do not fit this config's architecture and size")
    return traverse_util.unflatten_dict(traverse_util.flatten_dict(variables) | offered)
