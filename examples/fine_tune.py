"""Fine-tunes a shipped checkpoint on a folder of your own meshes, and scores it before and after.

    python examples/fine_tune.py MESH_DIR OUT

OUT gets the dataset, the run, the new checkpoint, and a gallery of the meshes that were held out.
"""

import argparse
import logging
from pathlib import Path

from sketchzoo import datasets, experiments, zoo


def fine_tune(args: argparse.Namespace) -> str:
    meshes = datasets.open_collection(args.meshes, up=args.up, front=args.front)
    dataset = datasets.build_dataset(datasets.plan_dataset(meshes), args.output / "dataset")

    card = zoo.load(args.model).card
    settings = {"init_from": args.model, "steps": args.steps, "optimizer.learning_rate": 5e-4}
    config = experiments.load_config(card.architecture, settings | {"data.path": str(dataset.folder)})
    config.model.update(card.config["model"])
    experiments.train(config, args.output / "run")
    experiments.export(args.output / "run", args.output / "tuned", overwrite=True)
    return experiments.compare(dataset.folder, [args.model, args.output / "tuned"], output=args.output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="psgn.chairs")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--up", help="the meshes' up axis, such as --up=+z")
    parser.add_argument("--front", help="where they face, such as --front=-y")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("sketchzoo").setLevel(logging.INFO)
    print(fine_tune(parser.parse_args()))
