PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: bench test lint smoke

# The site is built even when a check fails, since that is when it is most wanted.
bench: $(READY)
	$(BIN)/pytest suites -q; status=$$?; $(BIN)/mishear leaderboard -o site && exit $$status

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

smoke: $(READY)
	$(BIN)/pytest suites -q --asr-scale smoke

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
