"""An outside model that uses all of the contract: two stages, two groups, statistics and noise."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import trimesh

from sketchzoo import datasets, losses, zoo

NAME = "toy"


@zoo.register(NAME)
class Toy(zoo.Model):
    def setup(self):
        self.encoder = nn.Dense(16, use_bias=False)
        self.norm = nn.BatchNorm(momentum=0.9, axis_name=self.axis_name)
        self.decoder = nn.Dense(3 * 16)
        self.critic = nn.Dense(1)

    @nn.nowrap
    def needs(self):
        return zoo.Needs(sketch_size=8, points=16)

    @nn.nowrap
    def stages(self):
        adversaries = (zoo.Group("generator", ("decoder",)), zoo.Group("critic", ("critic",)))
        return (
            zoo.Stage("fit", groups=(zoo.Group("all", ("encoder", "norm", "decoder")),)),
            zoo.Stage("polish", groups=adversaries),
        )

    def __call__(self, batch, train=False):
        ink = 1 - batch["sketch"].mean(axis=1).reshape(-1, 64) / 255
        embedding = self.norm(self.encoder(ink), use_running_average=not train)
        return {"embedding": embedding, "points": self.decoder(embedding).reshape(-1, 16, 3)}

    def loss(self, batch, *, train, stage, group):
        noise = jax.vmap(lambda key: jax.random.normal(key, (16, 3)))(batch["key"])
        points = self(batch, train)["points"] + 0.05 * train * noise
        fake, real = (self.critic(x.reshape(-1, 48))[:, 0] for x in (points, batch["points"]))
        if group == "critic":
            return {"loss": jax.nn.softplus(fake) + jax.nn.softplus(-real)}
        chamfer = losses.chamfer(points, batch["points"])
        return {"loss": chamfer + jnp.where(stage == "polish", 0.01, 0) * jax.nn.softplus(-fake)}

    @nn.nowrap
    def to_shape(self, variables, prediction):
        return trimesh.PointCloud(prediction["points"])


def arrays(count, seed):
    rng = np.random.default_rng(seed)
    return {
        "sketch": rng.integers(256, size=(count, 1, 8, 8), dtype=np.uint8),
        "points": rng.uniform(-0.5, 0.5, (count, 16, 3)).astype(np.float32),
    }


def feed(seed=0):
    return datasets.ArrayFeed(arrays(21, seed), arrays(11, seed + 100))
