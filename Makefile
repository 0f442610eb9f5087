PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: build-graph lint-wiki setup dev test check check-package rules-doc bench lock clean

build-graph:
	@./build-graph.sh $(if $(WIKI),--wiki="$(WIKI)") $(ARGS)

lint-wiki: setup
	@$(BIN)/kg lint $(if $(WIKI),--wiki="$(WIKI)") $(ARGS)

setup: .venv/.setup
dev: .venv/.dev

.venv/.setup: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	@touch $@

.venv/.dev: .venv/.setup
	$(INSTALL) -e '.[dev]'
	@touch $@

test: dev
	$(BIN)/pytest -q -n auto $(ARGS)

check: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-package: dev
	.ci/check-package

bench: setup
	@$(BIN)/python -m compileall -q kg # As pip does when it installs.
	$(BIN)/python bench/run.py $(if $(PEER),--peer "$(PEER)") $(ARGS)

rules-doc: setup
	$(BIN)/kg explain --rules > docs/rules.md

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header \
		--no-annotate pyproject.toml -o constraints.txt

clean:
	rm -rf .venv build dist
