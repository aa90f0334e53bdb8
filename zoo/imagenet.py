"""Imports ResNet weights that were saved by timm or torchvision."""

import pathlib

import numpy as np
import safetensors
import safetensors.numpy
from flax import traverse_util

from sketchzoo.geometry.errors import InputError
from sketchzoo.zoo.contract import Variables
from sketchzoo.zoo.hub import download

_TORCH_NAMES = {
    "kernel": "weight",
    "scale": "weight",
    "bias": "bias",
    "mean": "running_mean",
    "var": "running_var",
}


def with_resnet_weights(variables: Variables, source: str) -> Variables:
    """Replaces the weights of every submodule named `resnet`.

    `source` is a `.safetensors` file, or a Hugging Face name such as `timm/resnet18.a1_in1k`.
    """
    path = pathlib.Path(source)
    if path.suffix != ".safetensors" and not path.exists():
        path = download(source, "model.safetensors") / "model.safetensors"
    try:
        tensors = safetensors.numpy.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{source}: not a readable safetensors file ({error})") from None

    flat = traverse_util.flatten_dict(variables)
    keys = [key for key in flat if "resnet" in key]
    if not keys:
        raise InputError(f"{source}: this model has no ResNet to put the weights in")
    for key in keys:
        *_, layer, leaf = key
        name = f"{layer.replace('_', '.')}.{_TORCH_NAMES[leaf]}"
        tensor = tensors.get(name)
        if tensor is not None and tensor.ndim == 4:
            tensor = tensor.transpose(2, 3, 1, 0)
        if tensor is None or tensor.shape != flat[key].shape:
            raise InputError(f"{source}: has no {name} of shape {flat[key].shape}, which this encoder needs")
        flat[key] = tensor.astype(np.float32)
    return traverse_util.unflatten_dict(flat)
