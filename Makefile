PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: train test lint bench reproduce soak

train: $(INSTALLED)  # make train ARGS="agent=per_dqn env=acrobot seeds=10"
	$(BIN)/rlx $(ARGS)

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ARGS)

reproduce: $(INSTALLED)
	$(BIN)/python -m reproductions $(ARGS)

soak: $(INSTALLED)
	$(BIN)/python -m tests.soak.kills
	$(BIN)/python -m tests.soak.pairs

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@
