"""PyTorch3D's side of `pytorch3d_peer.py`.

Each line of input is a command, and is answered with one line. `load FILE`, `run` and `save FILE` are for
Chamfer with its gradient. `search FILE` replaces two clouds with their points' nearest neighbours.
"""

import os
import sys

import numpy as np
import pytorch3d
import torch
from pytorch3d.loss import chamfer_distance
from pytorch3d.ops import knn_points


def serve() -> None:
    torch.set_num_threads(os.cpu_count())
    for line in sys.stdin:
        command, _, path = line.strip().partition(" ")
        if command == "load":
            a, b = torch.from_numpy(np.load(path))
            a = a.clone().requires_grad_()
        elif command == "run":
            loss = chamfer_distance(a, b)[0]
            (gradient,) = torch.autograd.grad(loss, a)
        elif command == "search":
            with np.load(path) as file:
                clouds, ways = [torch.from_numpy(file[name]) for name in "ab"], 1 + file["both_ways"]
            np.savez(path, *(knn_points(*pair).idx.numpy() for pair in (clouds, clouds[::-1])[:ways]))
        else:
            np.savez(path, loss=loss.item(), gradient=gradient.numpy())
        print(f"PyTorch3D {pytorch3d.__version__}", flush=True)


if __name__ == "__main__":
    serve()
