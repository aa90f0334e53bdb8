"""Trees of NumPy arrays in Orbax folders. Saved as NumPy, they hold no trace of any device."""

import errno
import os
import shutil
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath


def _checkpointer() -> ocp.Checkpointer:
    # Each process works alone: with Orbax's defaults it would wait for all the others.
    process = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=process, active_processes={process})
    return ocp.Checkpointer(
        ocp.PyTreeCheckpointHandler(multiprocessing_options=alone), multiprocessing_options=alone
    )


def save_tree(folder: epath.Path, tree: Any) -> None:
    """Writes nested dictionaries of arrays to a local folder that does not exist yet."""
    arrays = jax.tree.map(np.asarray, tree)
    # Orbax would find this out too, and print pages of tracebacks from its threads.
    if shutil.disk_usage(folder.parent).free < 2**20 + sum(array.nbytes for array in jax.tree.leaves(arrays)):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
    _checkpointer().save(folder.resolve(), arrays)
    for marker in folder.glob("commit_success.txt"):
        marker.write_text("")  # Orbax puts the absolute path there, which would be published with the weights


def restore_tree(folder: epath.Path) -> Any:
    return _checkpointer().restore(folder.resolve())


def cause_of_failed_save(error: OSError | ValueError) -> str:
    """Orbax reports a full disk as a long ValueError."""
    return getattr(error, "strerror", None) or str(error).splitlines()[0].rpartition(": ")[2]
