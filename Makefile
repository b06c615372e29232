PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCHMARKS := $(filter-out benchmarks/harness.py benchmarks/_%,$(wildcard benchmarks/*.py))

.PHONY: run test test-install lint bench

# Options go in ARGS: make run ARGS="--port 9000", make test ARGS="tests/app -x".
run: $(VENV)/app.installed
	$(BIN)/npuscope app $(ARGS)

test: $(VENV)/dev.installed
	$(BIN)/pytest $(ARGS)

test-install: $(VENV)/dev.installed
	$(BIN)/pytest -m install tests/test_install.py $(ARGS)

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Runs them all, and fails if any missed a target.
bench: $(VENV)/dev.installed
	@status=0; for benchmark in $(BENCHMARKS); do \
		printf '\n%s\n' $$benchmark; $(BIN)/python $$benchmark || status=1; \
	done; exit $$status

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/app.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements.txt
	touch $@

$(VENV)/dev.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check -e ".[dev]"
	touch $@
