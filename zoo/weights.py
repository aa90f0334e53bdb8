"""Trees of NumPy arrays in Orbax folders. Saved as NumPy, they hold no trace of any device."""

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
    _checkpointer().save(folder.resolve(), jax.tree.map(np.asarray, tree))
    for marker in folder.glob("commit_success.txt"):
        marker.write_text("")  # Orbax puts the absolute path there, which would be published with the weights


def restore_tree(folder: epath.Path) -> Any:
    return _checkpointer().restore(folder.resolve())
