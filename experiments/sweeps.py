"""Several runs from one config file."""

from collections.abc import Mapping
from typing import Any

from etils import epath
from ml_collections import ConfigDict

from sketchzoo.experiments.config import config_module, load_config
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.storage import PathLike


def plan_runs(
    name: str, overrides: Mapping[str, Any], workdir: PathLike, index: int | None = None
) -> list[tuple[ConfigDict, epath.Path]]:
    """Each run's config and workdir, all checked before any starts.

    A config file may define `get_sweep()`, which lists dictionaries of dotted keys and values. Each is one
    run, in a numbered folder of `workdir`.
    """
    get_sweep = config_module(name).get("get_sweep")
    if get_sweep is None:
        if index is not None:
            raise InputError(f"--sweep-index: {name} defines no get_sweep()")
        return [(load_config(name, overrides), epath.Path(workdir))]

    runs = []
    for number, point in enumerate(get_sweep()):
        if both := point.keys() & overrides.keys():
            raise InputError(f"config.{min(both)}: is set by the sweep, and so cannot be overridden")
        runs.append((load_config(name, {**overrides, **point}), epath.Path(workdir) / str(number)))
    if index is not None and not 0 <= index < len(runs):
        raise InputError(f"--sweep-index: must be from 0 to {len(runs) - 1}, not {index}")
    return runs if index is None else [runs[index]]
