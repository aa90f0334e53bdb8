#!/usr/bin/env bash
# Runs the paper's studies at `small` size, as docs/studies.md reports them. It resumes.
# Run it where chairs.sh ran, for the dataset and the human sketches that it leaves there.
#
#     bash experiments/studies.sh QMUL_CHAIRS
set -euo pipefail

sketchzoo build --procedural 330 --category lamp --category airplane --test-count 30 --validation-count 0 \
  -o lamps-airplanes
sketchzoo study all modelnet-chairs --others lamps-airplanes --sketches qmul-101-200 --photos "$1/images" \
  --helper mask.chairs --helper simplifier.chairs --workdir studies -o "$(dirname "$0")/results"
