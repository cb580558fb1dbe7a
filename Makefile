# Every target sets up .venv first. Nothing needs root.
PYTHON ?= $(shell command -v python3.11 || command -v python3.12 || command -v python3.13 || echo python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable

export DAGSTER_DISABLE_TELEMETRY := 1
export GX_ANALYTICS_ENABLED := false
# pip compiles nothing, so Python must keep what it compiles. Otherwise each command starts seconds later.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test pytest test-llvm19 lint full benchmark ship rebuild

run: .venv/installed
	@$(BIN)/forkwise tune examples/calc/program.toml --budget 45s --out tuned --if-stale
	@echo
	@$(BIN)/forkwise run --if-stale

# The linters run while the first tests wait for the compilers to be installed.
test: .venv/installed-dev
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

pytest: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

test-llvm19: .venv/installed-dev
	$(BIN)/pytest --llvm 19 tests/forkwise/test_builds.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

full: .venv/installed-dev
	@$(BIN)/forkwise run full

benchmark: .venv/installed-dev
	@$(BIN)/python -m benchmarks

# Puts the latest model into the package with its card and its training tables, if it has passed promotion.
COMPILER ?= llvm
MODEL ?= latest
ship: .venv/installed
	@$(BIN)/forkwise models ship $(MODEL) --compiler $(COMPILER) $(if $(OFF),--off)

# Trains the shipped models again from their tables, and fails unless they predict the same.
rebuild: .venv/installed
	@$(BIN)/forkwise models rebuild --compiler $(COMPILER)

.venv/installed: pyproject.toml constraints.txt $(wildcard scripts/*)
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("error: Forkwise needs Python 3.11 to 3.13. Name one with: make PYTHON=...")'
	@echo "Installing Forkwise into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(INSTALL) .
	@touch $@

.venv/installed-dev: .venv/installed
	@$(INSTALL) '.[dev,networks]'
	@touch $@
