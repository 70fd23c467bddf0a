PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint bench
.PRECIOUS: $(VENV)/.has-%

run: $(VENV)/.has-wenju
	$(BIN)/wenju cluster corpora/news_zh -o out

test: $(VENV)/.has-test
	$(BIN)/python -m pytest

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/commands.py --data $(or $(DATA),$(error name the data folder: make bench DATA=...)) $(ARGS)

$(VENV)/.has-%: pyproject.toml
	test -d $(BIN) || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter-out wenju,$*),[$*])"
	touch $@
