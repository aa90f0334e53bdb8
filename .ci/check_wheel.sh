#!/usr/bin/env bash
# Installs the built wheel in a clean environment, and uses it from another folder.
set -euo pipefail
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$PYTHON" -m build --outdir "$scratch/dist" . > "$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
"$PYTHON" -m venv "$scratch/venv"
cd "$scratch"
venv/bin/python -m pip install --quiet --no-compile --constraint "$root/requirements.txt" dist/*.whl

export SKETCHZOO_CACHE=$scratch/cache
cp "$root/examples/chair.svg" .
venv/bin/sketchzoo reconstruct chair.svg -o chair.glb --preview chair.png
venv/bin/sketchzoo reconstruct chair.svg -o points.ply --model psgn.chairs
venv/bin/sketchzoo index chair.glb -o index
venv/bin/sketchzoo index chair.glb -o index --descriptor gabor
venv/bin/sketchzoo search index chair.svg
venv/bin/sketchzoo build --procedural 4 -o chairs
venv/bin/sketchzoo train --config=psgn:small --config.steps=2 --config.data.path=chairs --workdir=run
venv/bin/python - <<'PY'
import importlib.util
import trimesh

assert trimesh.load_mesh("chair.glb").is_watertight
assert len(trimesh.load("points.ply").vertices) == 2048
assert importlib.util.find_spec("datasets") is None, "the wheel would overwrite Hugging Face's package"
PY
echo "The wheel works."
