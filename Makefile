PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
COMPILE := $(BIN)/python -m compileall -q runtend tasks workers
# With this, as some images have it, each process that a test starts would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

JS_TOOLS := axe-core@4.14.1 eslint@9.39.1 @eslint/js@9.39.1 globals@17.15.1 prettier@3.10.3
NPM_HOSTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 pnpm@10.34.10
# The oldest that `install` and `doctor` accept.
NPM_OLDEST_HOSTS := @anthropic-ai/claude-code@2.1.287 @openai/codex@0.172.0
NPM := npm install --silent --no-save --no-package-lock --no-audit --no-fund

.PHONY: demo test test-slow hosts lint wheels link chaos bench eval

# The demo has a home of its own, so it neither reads your settings nor stops your monitor.
demo: .venv/.installed
	@export RUNTEND_HOME="$$(mktemp -d)"; unset RUNTEND_URL RUNTEND_TOKEN; \
	trap '$(BIN)/runtend down; rm -rf "$$RUNTEND_HOME"' EXIT; trap 'exit 130' INT TERM; \
	$(BIN)/runtend run --purpose "Fit a small network to a sine wave" -- $(BIN)/python examples/train.py \
	&& echo && $(BIN)/runtend status

test: .venv/.installed-dev
	$(BIN)/pytest -n 3 -m 'not slow'

# All the other tests: with real processes, a browser and the real hosts.
test-slow: .venv/.installed-dev
	$(BIN)/pytest -n 3 -m slow

# The real hosts, under 2 GB. Without them, `make test-slow` skips the adapters' tests.
hosts: .venv/.installed-dev
	$(PIP) --editable '.[hosts]'
	$(NPM) --prefix .hosts $(NPM_HOSTS)
	$(NPM) --prefix .hosts/oldest $(NPM_OLDEST_HOSTS)

lint: .venv/.installed-dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/eslint runtend tests
	node_modules/.bin/prettier --check --print-width 120 --log-level warn '{runtend,tests}/**/*.{js,css}'

# These two need a package index, which no test does.
wheels: .venv/.installed-dev
	$(BIN)/python .ci/wheels

# For example: make link LINK_PYTHON=python3.13
LINK_PYTHON ?= 3.10
link: .venv/.installed-dev
	rm -rf link/build link/.venv
	$(BIN)/uv venv --quiet --no-python-downloads --python $(LINK_PYTHON) link/.venv
	$(BIN)/uv pip install --quiet --compile-bytecode --reinstall-package runtend-link --python link/.venv ./link
	LINK_VENV=link/.venv $(BIN)/pytest tests/e2e/test_light_link.py

# For example: make chaos CHAOS='--seed 7 --seconds 60'
chaos: .venv/.installed-dev
	$(BIN)/python -m tests.chaos $(CHAOS)

# For example: make bench PART='flood scan'. Only two parts need the real hosts.
bench: $(if $(PART),$(if $(filter hosts surface,$(PART)),hosts),hosts) .venv/.installed-dev
	exec $(BIN)/python -m benchmarks $(PART)

# Scores the recordings in tests/recordings, or your own cases: make eval CORPUS=~/corpus EVAL='--only log'
eval: .venv/.installed
	@$(BIN)/python -m benchmarks.evaluation $(if $(CORPUS),"$(CORPUS)") $(EVAL)

node_modules/.installed:
	$(NPM) --prefix . $(JS_TOOLS)
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@$(COMPILE)
	@touch $@

# The tests import a small part of all this, and compiling the rest would take longer than installing it.
.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --no-compile --editable '.[dev]'
	@$(COMPILE)
	@touch $@ .venv/.installed
