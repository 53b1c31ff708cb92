PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install
INSTALL := $(PIP_INSTALL) --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder
# sqlfluff has dbt compile the models, and dbt needs a workspace.
LINT_HOME := $(CURDIR)/.venv/lint-workspace
# The ladders behind the shipped models. Delete it after a change to the agents.
LADDERS ?= .venv/ladders

.PHONY: docs install install-study install-cluster install-s3 install-sage install-serve serve demo test test-all lint shipped crashes benchmark benchmark-scale benchmark-serving

install: .venv/installed

# With torch and pgx, which `plylake study` needs.
install-study: .venv/installed-study

# With Dask for `--cluster`, s3fs for `s3://` paths, or bgsage for backgammon's judge `sage`.
install-cluster install-s3 install-sage: install-%: .venv/installed
	$(INSTALL) ".[$*]"

# With FastAPI and pgx, which `plylake serve` needs.
install-serve: .venv/installed-serve

serve: .venv/installed-serve
	$(BIN)/plylake serve

# `make demo HUMANS=DIR` also scores the WTHOR players under DIR.
demo: .venv/installed
	$(BIN)/plylake demo $(if $(HUMANS),--humans "$(HUMANS)")

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

test-all: .venv/installed-dev
	$(PYTEST)

# Every seeded kill, where `make test` has a few.
crashes: .venv/installed-dev
	ALL_CRASHES=1 $(BIN)/pytest tests/warehouse/test_crashes.py

docs: .venv/installed-dev
	$(BIN)/mkdocs build

lint: docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -c "from plylake.warehouse import dbt_runner, workspace; dbt_runner.prepare(workspace.Workspace.create('$(LINT_HOME)'))"
	PLYLAKE_HOME="$(LINT_HOME)" $(BIN)/sqlfluff lint dbt/models dbt/tests/*.sql
	$(BIN)/sqlfluff lint --templater jinja --ignore templating plylake/games

# `make shipped PARTS=model` keeps the judges. `PARTS=judge/backgammon` makes that one alone.
shipped: .venv/installed-study install-sage
	$(BIN)/python tools/ship.py "$(LADDERS)" $(PARTS)

# `make benchmark CORPORA=DIR AGAINST=CHECKOUT STAGES="pgn csv"` runs some stages.
benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/speed.py "$(CORPORA)" "$(AGAINST)" $(STAGES)

benchmark-scale: .venv/installed-dev
	$(BIN)/python benchmarks/scale.py $(STAGES)

benchmark-serving: .venv/installed-serve
	$(BIN)/python benchmarks/serving.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-study: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[study]"
	touch $@ .venv/installed

.venv/installed-serve: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[serve]"
	touch $@ .venv/installed

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed .venv/installed-study .venv/installed-serve
