PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
LOWEST := .venv/lowest

.PHONY: bench test lint smoke lowest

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

# The tests, on the oldest release of each dependency that pyproject.toml allows. The pins are
# overrides, since the linters ask for newer ones.
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct \
		--extra dask --output-file $(LOWEST)/pins.txt pyproject.toml
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --overrides $(LOWEST)/pins.txt \
		--editable '.[dev]'
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest -q -n 2 --dist loadfile

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
