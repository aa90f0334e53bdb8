PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FOLDERS := app experiments datasets zoo sketches geometry metrics losses

.PHONY: install links

links:
	mkdir -p .links/sketchzoo
	for folder in $(FOLDERS); do ln -sfn ../../$$folder .links/sketchzoo/$$folder; done
