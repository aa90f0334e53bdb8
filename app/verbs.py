"""One function for each verb. The packages import lazily, so a verb pays only for what it uses."""

import logging
import shlex
import signal
from argparse import Namespace
from typing import Any

from sketchzoo import datasets, experiments, sketches, zoo
from sketchzoo.geometry.errors import InputError

_log = logging.getLogger(__name__)


def reconstruct(args: Namespace) -> int:
    jobs = zoo.plan_outputs(args.sketches, args.output, args.same_object, args.format, args.preview)
    zoo.use_compilation_cache()
    model = zoo.load(args.model) if args.model else zoo.load()
    model.warn_of_unused(view=args.view is not None, hints=bool(args.inside or args.outside))
    failures = zoo.reconstruct_files(model, jobs, view=args.view, height=args.height, preview=args.preview)
    return 2 if failures else 0


def models(args: Namespace) -> None:
    print(zoo.describe_pretrained())


def render(args: Namespace) -> int:
    status = 0
    for source in datasets.open_collection(args.mesh, up=args.up, front=args.front):
        try:
            count = sketches.write_views(source.load(), source.id, args.output, args.style, args.seed)
            print(f"Wrote {count} views of {source.id} to {args.output}")
        except InputError as error:
            _log.error("sketchzoo: %s", error)
            status = 2
    return status


def sheet(args: Namespace) -> None:
    sketches.save_png(datasets.collection_sheet(_sources(args), args.count), args.output)


def build(args: Namespace) -> None:
    lists = {"train": args.train_list, "validation": args.validation_list, "test": args.test_list}
    recipe = datasets.plan_dataset(
        _sources(args),
        drawings=args.drawings,
        only_drawn=args.only_drawn,
        id_lists={split: path for split, path in lists.items() if path},
        test_count=args.test_count,
        validation_count=args.validation_count,
        seed=args.seed,
        credit=args.credit,
    )
    beam_options = None if args.beam is None else shlex.split(args.beam)
    print(
        datasets.build_dataset(
            recipe, args.output, workers=args.workers, beam_options=beam_options, overwrite=args.overwrite
        )
    )


def train(args: Namespace) -> int:
    zoo.keep_freed_memory()
    runs = experiments.plan_runs(args.config, args.overrides, args.workdir, args.sweep_index)
    _join_hosts(args)
    for config, workdir in runs:
        if experiments.train(config, workdir, command=args.command).step < config.steps:
            return 128 + signal.SIGTERM  # so that a script does not take the run for finished
    return 0


def export(args: Namespace) -> None:
    card = experiments.export(
        args.workdir, args.output, last=args.last, half=args.half, overwrite=args.overwrite
    )
    print(f"Wrote step {card.compute['step']} of {args.workdir} to {args.output}")


def evaluate(args: Namespace) -> None:
    _join_hosts(args)
    model = zoo.load(args.model)
    if args.record:
        zoo.check_recordable(args.model)
    if args.photos:
        if args.category or (args.protocol, args.split) != ("paper", "test"):
            raise InputError("--photos has its own protocol, and takes no --protocol, --split or --category")
        report = experiments.evaluate_on_photos(model, args.data, args.photos, output=args.output)
    else:
        report = experiments.evaluate(
            model,
            args.data,
            split=args.split,
            style=args.style,
            drawings=args.drawings,
            categories=tuple(args.category),
            protocol=args.protocol,
            batch_size=args.batch_size,
            output=args.output,
        )
    if experiments.is_leader():
        print(report)
        if args.record:
            zoo.record_score(args.model, args.record, report.summary)


def compare(args: Namespace) -> None:
    zoo.use_compilation_cache()
    options = {name: getattr(args, name) for name in ("split", "drawings", "sketches", "photos", "record")}
    print(experiments.compare(args.dataset, args.models, output=args.output, **options), end="")


def score(args: Namespace) -> None:
    zoo.use_compilation_cache()
    print(experiments.score(args.predictions, args.references, protocol=args.protocol, output=args.output))


def _sources(args: Namespace) -> list[Any]:
    if args.meshes:
        return datasets.open_collection(args.meshes, args.layout, args.category, args.up, args.front)
    categories = dict.fromkeys(args.category or ["chair"])
    return [
        source
        for name in categories
        for source in datasets.procedural_sources(name, args.procedural, args.seed)
    ]


def _join_hosts(args: Namespace) -> None:
    hosts = experiments.Hosts(
        args.coordinator, args.processes, args.process_index, args.cluster, args.connect_timeout
    )
    experiments.connect(hosts)
    zoo.use_compilation_cache()
