PYTHON ?= python3
CHAOS ?= 2000 200 7
UV := .tools/bin/uv
BIN := .venv/bin

# Some containers set this. Each of the tests' many processes would then compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run chat test test-browser test-real-model chaos bench lint format

run: .venv/.runtime
	@$(BIN)/homing run

chat: .venv/.runtime
	@$(BIN)/homing chat

test: .venv/.dev
	$(BIN)/pytest -q -n 3 --dist worksteal

test-browser: .venv/.dev
	$(BIN)/pytest -q -m browser tests/browser

# With REAL_MODEL, it only scores that model, and installs no local one.
test-real-model: .venv/.dev
	$(BIN)/pytest -q -s -m real_model tests/real_model$(if $(REAL_MODEL),/test_everyday.py)

# CHAOS is the number of messages, the number of kills, and the seed.
chaos: .venv/.dev
	CHAOS="$(CHAOS)" $(BIN)/pytest -q -n 2 -rP --show-capture=stdout -m chaos

bench: .venv/.dev
	$(BIN)/python -m tests.bench $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

.venv/.runtime: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --extra mcp --no-dev --python $(PYTHON)
	@touch $@

.venv/.dev: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode --all-extras --python $(PYTHON)
	@touch $@

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || \
		{ echo "Homing needs Python 3.11 or newer. Install it, or name it: make PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || \
		{ echo "This Python has no venv module. On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet 'uv>=0.13,<0.14'
	$(UV) pip uninstall --quiet --python .tools pip setuptools
