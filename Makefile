PYTHON ?= python3
VENV ?= .venv
LOWEST ?= $(VENV)/lowest
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# Lints and formats the page's JavaScript and CSS. It needs Node.js.
BIOME = npx --yes @biomejs/biome@2.6.12

# A worker for each core, up to 8. Each takes whole files, so that a file's server or browser starts once.
PYTEST = -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: run test test-lowest test-semantic lint bench
.PRECIOUS: $(VENV)/.has-%

run: $(VENV)/.has-wenju
	$(BIN)/wenju cluster corpora/news_zh -o out

test: $(VENV)/.has-test
	$(BIN)/python $(PYTEST)

# On the lowest version of each declared dependency, and with the kernels' bounds checks on.
test-lowest: $(VENV)/.has-lint
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[test]"
	NUMBA_BOUNDSCHECK=1 $(LOWEST)/$(notdir $(BIN))/python $(PYTEST)

# With the real sentence model, which is downloaded once. `make test` needs neither it nor torch.
test-semantic: $(VENV)/.has-test $(VENV)/.has-semantic
	$(BIN)/python -m pytest tests/real_model.py

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/commands.py --data $(or $(DATA),$(error name the data folder: make bench DATA=...)) $(ARGS)

$(VENV)/.has-%: pyproject.toml
	test -d $(BIN) || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter-out wenju,$*),[$*])"
	touch $@
