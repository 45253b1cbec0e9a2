PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: demo test lint test-tensorflow test-jax test-downloads

demo: .venv/.installed
	@$(BIN)/python examples/demo.py

test: lint test-tensorflow test-jax

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-tensorflow: .venv/.installed-test
	KERAS_BACKEND=tensorflow $(PYTEST) -m "not downloads"

test-jax: .venv/.installed-test
	KERAS_BACKEND=jax $(PYTEST) -m every_backend

test-downloads: .venv/.installed-test
	$(BIN)/pytest -m downloads

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py | $(BIN)/python
	@echo "Installing into .venv; TensorFlow makes this take a few minutes."
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-test: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	@touch $@ .venv/.installed
