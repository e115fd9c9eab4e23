PYTHON ?= python3
BIN := .venv/bin
# The tests of one file share their Ray and their trained models, so a file stays in one process.
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

# The GPU kit installs nothing: it uses .venv if there is one, unless PYTHON is given.
KIT_PYTHON := $(if $(filter file,$(origin PYTHON)),$(firstword $(wildcard $(BIN)/python) $(PYTHON)),$(PYTHON))

.PHONY: install demo test test-gpu quick lint constraints

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "raysum needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes some minutes."
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: install
	$(BIN)/raysum demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(PYTEST)

test-gpu:
	$(KIT_PYTHON) -m pytest tests/gpu --gpu

quick: install
	$(PYTEST) -m "not slow"

# After an upgrade has passed `make test`.
constraints:
	{ echo "# The versions that the tests pass with. Written by \`make constraints\`."; \
	  $(BIN)/python -m pip list --format=freeze --exclude raysum --exclude pip | sed 's/+.*//'; } > constraints.txt
