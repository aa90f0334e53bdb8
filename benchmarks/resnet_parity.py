"""Checks the imported ImageNet ResNet-18 against timm's own, on the real weights. Needs `timm`.

python benchmarks/resnet_parity.py
"""

import jax
import numpy as np
import timm
import torch

from sketchzoo import zoo
from sketchzoo.zoo.resnet import ResNet

NAME = "resnet18.a1_in1k"


def main() -> None:
    images = np.random.default_rng(0).normal(size=(4, 224, 224, 3)).astype(np.float32)
    with torch.no_grad():
        original = timm.create_model(NAME, pretrained=True).eval()
        expected = (
            original.forward_features(torch.from_numpy(images).permute(0, 3, 1, 2))
            .permute(0, 2, 3, 1)
            .numpy()
        )
    shapes = jax.eval_shape(lambda: ResNet().init(jax.random.key(0), images, False))
    imported = zoo.with_resnet_weights(
        {name: {"resnet": tree} for name, tree in shapes.items()}, f"timm/{NAME}"
    )
    with jax.default_matmul_precision("highest"):
        features = ResNet().apply({name: tree["resnet"] for name, tree in imported.items()}, images, False)
    print(f"largest feature {expected.max():.3g}, largest difference {np.abs(features - expected).max():.2g}")
    np.testing.assert_allclose(features, expected, atol=1e-3)


if __name__ == "__main__":
    main()
