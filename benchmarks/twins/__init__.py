"""The zoo's models in plain PyTorch. Each takes `config.model` and a search, and returns its loss."""

from twins.embedded import PSGN, Descriptor, OccNet, Viewpoint
from twins.meshes import Pixel2Mesh, TMNet
from twins.pictures import Mask, Simplifier
from twins.r2n2 import R2N2
from twins.shapemvd import ShapeMVD

TWINS = {
    twin.__name__.lower(): twin
    for twin in (PSGN, OccNet, R2N2, Pixel2Mesh, TMNet, ShapeMVD, Viewpoint, Mask, Simplifier, Descriptor)
}
