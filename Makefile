PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
WORKERS ?= $(shell $(PYTHON) -c "import os; print(min(os.cpu_count() + 1, 8))")
BENCHMARKS := $(filter-out benchmarks/harness.py benchmarks/_%,$(wildcard benchmarks/*.py))

.PHONY: run test test-install lint bench

# Options go in ARGS: make run ARGS="--port 9000", make test ARGS="tests/app -x".
run: $(VENV)/app.installed
	$(BIN)/npuscope app $(ARGS)

# One worker more than there are cores, since the tests in a browser spend much of their time waiting.
test: $(VENV)/dev.installed
	$(BIN)/pytest -n $(WORKERS) --dist worksteal $(ARGS)

test-install: $(VENV)/dev.installed
	$(BIN)/pytest -n 2 -m install tests/test_install.py $(ARGS)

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
