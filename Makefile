PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
TENSORFLOW := KERAS_BACKEND=tensorflow
JAX := KERAS_BACKEND=jax
TORCH := torch==2.13.0

# Python compiles the few modules that are imported, which is far quicker than pip compiling all.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: app demo test test-all lint api parity stock peers

app: .venv/.installed
	@$(BIN)/legal-keras app

demo: .venv/.installed
	@$(BIN)/python examples/demo.py

test: lint
	$(TENSORFLOW) $(PYTEST) -m "not downloads"
	$(JAX) $(PYTEST) -m every_backend

test-all: lint .venv/.installed-torch
	$(TENSORFLOW) $(PYTEST)
	$(JAX) $(PYTEST) -m every_backend
	KERAS_BACKEND=torch $(PYTEST) tests/keras_parts

api: .venv/.installed-test
	TF_CPP_MIN_LOG_LEVEL=3 $(BIN)/python docs/generate_api.py

parity: export TF_CPP_MIN_LOG_LEVEL = 3
parity: .venv/.installed .venv-addons/.installed
	.venv-addons/bin/python benchmarks/parity.py record .venv-addons/record.npz
	$(BIN)/python benchmarks/parity.py compare .venv-addons/record.npz

# The TensorFlow version of the pinned TensorFlow Serving image.
STOCK := $(shell sed -n 's|^FROM tensorflow/serving:||p' serving/Dockerfile)

stock: .venv/.installed-test .venv-stock/.installed-$(STOCK)
	$(TENSORFLOW) $(PYTEST) tests/serving/stock_exports.py

.venv-stock/.installed-$(STOCK):
	$(PYTHON) -m venv --clear .venv-stock
	.venv-stock/bin/pip install --quiet --no-compile tensorflow==$(STOCK) \
		'tensorflow-text==$(basename $(STOCK)).*' 'tensorflow-serving-api==$(basename $(STOCK)).*'
	@touch $@

# What the benchmarks time us against.
peers: .venv-addons/.installed .venv-peers/.installed

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py | $(BIN)/python
	@echo "Installing into .venv; TensorFlow makes this take a few minutes."
	$(INSTALL) '.[app]'
	@touch $@

.venv/.installed-test: setup.py | $(BIN)/python
	$(INSTALL) '.[test]'
	@touch $@ .venv/.installed

.venv/.installed-torch: | $(BIN)/python
	$(BIN)/pip install --quiet $(TORCH)
	@touch $@

# tensorflow-addons needs Keras 2, and has no build for a later Python than 3.11.
.venv-addons/.installed:
	python3.11 -m venv .venv-addons
	.venv-addons/bin/pip install --quiet 'tensorflow==2.15.*' tensorflow-addons==0.23.0
	@touch $@

.venv-peers/.installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet $(TORCH) pytorch-crf==0.7.2 'spacy>=3.8,<4'
	@touch $@
