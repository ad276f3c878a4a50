PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
COMPILE := $(BIN)/python -m compileall -q runtend tasks workers

.PHONY: demo test lint bench

# The demo has a home of its own, so it neither reads your settings nor stops your monitor.
demo: .venv/.installed
	@export RUNTEND_HOME="$$(mktemp -d)"; unset RUNTEND_URL RUNTEND_TOKEN; \
	trap '$(BIN)/runtend down; rm -rf "$$RUNTEND_HOME"' EXIT; trap 'exit 130' INT TERM; \
	$(BIN)/runtend run --purpose "Fit a small network to a sine wave" -- $(BIN)/python examples/train.py \
	&& echo && $(BIN)/runtend status

test: .venv/.installed-dev
	$(BIN)/pytest -n 3

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed
	$(BIN)/python benchmarks/latency.py
	$(BIN)/python benchmarks/scan.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@$(COMPILE)
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	@$(COMPILE)
	@touch $@ .venv/.installed
