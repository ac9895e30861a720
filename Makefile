PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
BROWSER_SOURCES := $(shell find static/src static/build.mjs -type f)

.PHONY: demo test lint bench browser

demo: .venv/.server static/dist/runner.js
	@CUEWAVE_HOME="$${CUEWAVE_HOME:-$(CURDIR)/.demo}" exec $(BIN)/cuewave demo --port $(PORT)

test: .venv/.everything static/dist/runner.js browser
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: .venv/.everything node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	npm run --silent lint
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent types

# Such as: make bench ONLY="saves export"
ONLY ?= $(patsubst tests/benchmarks/bench_%.py,%,$(wildcard tests/benchmarks/bench_*.py))
bench: .venv/.everything static/dist/runner.js browser
	@for name in $(ONLY); do echo "== $$name"; $(BIN)/python -m tests.benchmarks.bench_$$name || exit 1; done

browser: .venv/.everything
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cuewave needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.server: pyproject.toml constraints.txt | $(BIN)/pip static/dist/runner.js
	$(PIP) --editable .
	@touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/pip static/dist/runner.js
	$(PIP) --editable '.[fit,dev]'
	@touch .venv/.server $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

static/dist/runner.js: node_modules/.package-lock.json $(BROWSER_SOURCES)
	npm run --silent build
