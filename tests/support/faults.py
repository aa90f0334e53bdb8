"""Kills training at random moments, resumes it, and checks that it ends exactly as an unbroken run does.

python tests/support/faults.py --kills 50
"""

import argparse
import collections
import os
import random
import re
import signal
import tempfile
import time
from pathlib import Path

from processes import finish, start, train_args, wait_until
from tiny import assert_identical

from sketchzoo import datasets


def kill_and_resume(dataset, folder, kills, architecture="psgn", seed=0):
    """Yields the signal and the step resumed from, for each kill. Saves are so frequent that many hit one."""

    def begin(workdir):
        process = start(
            *train_args(architecture, dataset, workdir, steps=40, save_every=2, validate_every=20)
        )
        wait_until((workdir / "run.json").exists, process)
        return process

    finish(begin(folder / "unbroken"))
    process, began = begin(folder / "again"), time.monotonic()  # timed with the compilation cache warm
    finish(process)
    duration = time.monotonic() - began
    assert_identical(folder / "unbroken", folder / "again")

    rng, landed = random.Random(seed), 0
    for attempt in range(5 * kills):
        workdir, fault = folder / str(attempt), rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
        process = begin(workdir)
        time.sleep(rng.uniform(0, duration))
        process.send_signal(fault)
        process.communicate()
        if (workdir / "checkpoints/000000040/checksums.json").exists():
            continue  # too late to interrupt anything
        output = finish(begin(workdir))
        assert_identical(folder / "unbroken", workdir)
        yield fault.name, int(re.search(r"(?:from|at) step (\d+)", output)[1]), "passed over" in output
        if (landed := landed + 1) == kills:
            return
    raise AssertionError(f"only {landed} of {kills} kills came in time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--architecture", default="psgn")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["SKETCHZOO_CACHE"] = temporary
        recipe = datasets.plan_dataset(datasets.procedural_sources("chair", 8))
        dataset = datasets.build_dataset(recipe, Path(temporary) / "chairs").folder
        counts = collections.Counter()
        for fault, step, torn in kill_and_resume(
            dataset, Path(temporary), args.kills, args.architecture, args.seed
        ):
            print(
                f"{fault}{' during a save' * torn}: resumed from step {step}, and ended identical", flush=True
            )
            counts[fault + " during a save" * torn] += 1
        print(dict(counts))
