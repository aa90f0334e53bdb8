"""PyTorch3D's side of `kernels.py`, run in an environment of its own.

Each line of input is a command: `load FILE`, `run`, or `save FILE`. Each is answered with one line.
"""

import os
import sys

import numpy as np
import pytorch3d
import torch
from pytorch3d.loss import chamfer_distance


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
        else:
            np.savez(path, loss=loss.item(), gradient=gradient.numpy())
        print(f"PyTorch3D {pytorch3d.__version__}", flush=True)


if __name__ == "__main__":
    serve()
