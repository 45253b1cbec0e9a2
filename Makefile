PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint test-tensorflow test-jax

demo: .venv/.installed
	@$(BIN)/python examples/demo.py

# The two backends run side by side.
test: lint
	$(MAKE) --jobs=2 --output-sync --keep-going test-tensorflow test-jax

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-tensorflow: .venv/.installed-test
	KERAS_BACKEND=tensorflow $(BIN)/pytest

test-jax: .venv/.installed-test
	KERAS_BACKEND=jax $(BIN)/pytest -m every_backend -p no:cacheprovider

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py | $(BIN)/python
	@echo "Installing into .venv; TensorFlow makes this take a few minutes."
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-test: setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	@touch $@ .venv/.installed
