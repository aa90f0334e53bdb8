"""Against a ResNet-18 in plain NumPy, in PyTorch's layout. benchmarks/resnet_parity.py runs the real one."""

import huggingface_hub
import jax
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file

from sketchzoo import zoo
from sketchzoo.geometry import InputError
from sketchzoo.zoo.resnet import ResNet

WIDTHS = (4, 6, 8, 10)


def torch_resnet(images, tensors, rng):
    """[b, c, h, w] -> features. It invents each tensor when first needed, and leaves it in `tensors`."""

    def tensor(name, shape, low, high):
        return tensors.setdefault(name, rng.uniform(low, high, shape).astype(np.float32))

    def windows(x, kernel, stride):
        padded = np.pad(x, [(0, 0), (0, 0), *[(kernel // 2, kernel // 2)] * 2])
        return sliding_window_view(padded, (kernel, kernel), (2, 3))[:, :, ::stride, ::stride]

    def conv_norm(x, conv, norm, width, kernel, stride):
        weight = tensor(f"{conv}.weight", (width, x.shape[1], kernel, kernel), -0.3, 0.3)
        x = np.einsum("bchwij,ocij->bohw", windows(x, kernel, stride), weight)
        scale, variance = (
            tensor(f"{norm}.{name}", width, 0.5, 1.5)[:, None, None] for name in ("weight", "running_var")
        )
        shift, mean = (
            tensor(f"{norm}.{name}", width, -1, 1)[:, None, None] for name in ("bias", "running_mean")
        )
        return (x - mean) / np.sqrt(variance + 1e-5) * scale + shift

    x = windows(conv_norm(images, "conv1", "bn1", WIDTHS[0], 7, 2).clip(0), 3, 2).max(axis=(4, 5))
    for layer, width in enumerate(WIDTHS, 1):
        for block in range(2):
            name, stride = f"layer{layer}.{block}", 2 if layer > 1 and block == 0 else 1
            y = conv_norm(x, f"{name}.conv1", f"{name}.bn1", width, 3, stride).clip(0)
            y = conv_norm(y, f"{name}.conv2", f"{name}.bn2", width, 3, 1)
            if stride == 2:
                x = conv_norm(x, f"{name}.downsample.0", f"{name}.downsample.1", width, 1, 2)
            x = (x + y).clip(0)
    return x


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    rng, tensors = np.random.default_rng(0), {}
    images = rng.normal(size=(2, 64, 96, 3)).astype(np.float32)
    expected = torch_resnet(images.transpose(0, 3, 1, 2), tensors, rng).transpose(0, 2, 3, 1)
    path = tmp_path_factory.mktemp("weights") / "model.safetensors"
    save_file(tensors, path)
    return images, expected, path


def empty_variables(widths, images):
    shapes = jax.eval_shape(lambda: ResNet(widths).init(jax.random.key(0), images, False))
    return {collection: {"resnet": tree} for collection, tree in shapes.items()}


@pytest.mark.parametrize("by_name", [False, True])
def test_imported_weights_give_the_originals_outputs(case, monkeypatch, by_name):
    images, expected, path = case
    monkeypatch.setattr(
        huggingface_hub, "snapshot_download", lambda name, **_: {"timm/tiny.a1": path.parent}[name]
    )
    variables = zoo.with_resnet_weights(
        empty_variables(WIDTHS, images), "timm/tiny.a1" if by_name else str(path)
    )
    apply = jax.jit(ResNet(WIDTHS).apply, static_argnums=2)
    features = apply({collection: tree["resnet"] for collection, tree in variables.items()}, images, False)
    assert expected.std() > 0.1
    np.testing.assert_allclose(features, expected, rtol=1e-3, atol=1e-3)


def test_weights_that_do_not_fit_or_do_not_exist_are_named(case):
    images, _, path = case
    with pytest.raises(InputError, match=r"has no layer4\S+ of shape"):
        zoo.with_resnet_weights(empty_variables((4, 6, 8, 12), images), str(path))
    with pytest.raises(InputError, match=r"absent\.safetensors"):
        zoo.with_resnet_weights(empty_variables(WIDTHS, images), "absent.safetensors")
