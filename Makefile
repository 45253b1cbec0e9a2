PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
TENSORFLOW := KERAS_BACKEND=tensorflow
# Compiling takes most of a small test's time.
JAX := KERAS_BACKEND=jax XLA_FLAGS="--xla_backend_optimization_level=0 --xla_cpu_use_fusion_emitters=false"

.PHONY: demo test test-all lint

demo: .venv/.installed
	@$(BIN)/python examples/demo.py

test: lint
	$(TENSORFLOW) $(PYTEST) -m "not slow and not downloads"
	$(JAX) $(PYTEST) -m "not slow" tests/keras_parts

test-all: lint
	$(TENSORFLOW) $(PYTEST)
	$(JAX) $(PYTEST) -m every_backend

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py | $(BIN)/python
	@echo "Installing into .venv; TensorFlow makes this take a few minutes."
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-test: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	@touch $@ .venv/.installed
