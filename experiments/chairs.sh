#!/usr/bin/env bash
# Makes the shipped chair checkpoints, and scores them. Run it in an empty folder; it resumes.
#
#     bash experiments/chairs.sh MODELNET10 [FREESTYLE_DRAWINGS [QMUL_CHAIRS]]
#
# benchmarks/freestyle_drawings.py makes the Freestyle drawings. QMUL_CHAIRS holds sketches/ and images/.
set -euo pipefail
modelnet=$1 freestyle=${2:-} qmul=${3:-}
splits=$(dirname "$0")/splits/modelnet10-chairs

sketchzoo build "$modelnet" --category chair -o modelnet-chairs \
  --train-list "$splits/train.lst" --validation-list "$splits/validation.lst" --test-list "$splits/test.lst"
sketchzoo build --procedural 2000 --test-count 50 --validation-count 0 -o procedural-chairs

if [[ -n $qmul ]]; then  # 1 to 100 are for choosing settings, and 101 to 200 for reporting
  mkdir -p qmul-101-200
  cp "$qmul"/sketches/{101..200}.* qmul-101-200
fi

make_checkpoint() {
  local name=$1 architecture=$2
  shift 2
  sketchzoo train --config="$architecture:small" "$@" --workdir="runs/$name"
  local model=checkpoints/$name.chairs
  sketchzoo export "runs/$name" -o "$model" --half --overwrite
  sketchzoo evaluate "$model" modelnet-chairs -o "reports/$name/stylized" --record "unseen chairs, stylized"
  if [[ -n $freestyle ]]; then
    sketchzoo evaluate "$model" modelnet-chairs --drawings "$freestyle" -o "reports/$name/freestyle" \
      --record "unseen chairs, Freestyle"
  fi
  if [[ -n $qmul ]]; then
    sketchzoo evaluate "$model" qmul-101-200 --photos "$qmul/images" -o "reports/$name/qmul" \
      --record "QMUL human sketches"
  fi
}

both=(--config.data.path=modelnet-chairs,procedural-chairs --config.data.weights=2,3)
make_checkpoint psgn psgn "${both[@]}"
make_checkpoint occnet occnet "${both[@]}" --config.init_from=checkpoints/psgn.chairs --config.init_modules=encoder
# Not shipped: it shows what the procedural chairs add.
make_checkpoint psgn-real-only psgn --config.data.path=modelnet-chairs
