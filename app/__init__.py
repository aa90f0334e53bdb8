"""The `sketchzoo` command."""
