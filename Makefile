# Each target sets up what it needs in a virtual environment of its own.
PYTHON ?= python3
DEVICE := .venv
DEV := .venv-dev

.PHONY: demo test lint model tflite

demo: $(DEVICE)/.installed
	$(DEVICE)/bin/edge-diag demo

test: $(DEV)/.installed
	$(DEV)/bin/pytest --numprocesses 2 --dist loadfile

lint: $(DEV)/.installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports

# Rebuilds the shipped model from simulated machines.
model: $(DEV)/.installed
	$(DEV)/bin/python -m export.recipes.orders.speed_ranker
	rm -rf runs/shipped
	$(DEV)/bin/edge-diag train --recipe orders --seed 0 --out runs/shipped
	$(DEV)/bin/edge-diag export runs/shipped --format onnx --out edge/model/default.bundle
	$(MAKE) tflite

# Writes the shipped model again as TFLite, for boards on which onnxruntime does not start.
tflite: $(DEV)/.installed
	$(DEV)/bin/edge-diag export --shipped --format tflite --out edge/model/default-tflite.bundle

$(DEVICE)/.installed: pyproject.toml
	$(PYTHON) -m venv $(DEVICE)
	$(DEVICE)/bin/pip install --quiet --editable .
	touch $@

$(DEV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/pip install --quiet --constraint constraints.txt --editable ".[dev,train,tflite,page,notify,audio]"
	touch $@
