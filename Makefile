PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
BROWSER_SOURCES := $(shell find static/src static/build.mjs -type f)
SHELL_SCRIPTS := $(wildcard .ci/*) $(addprefix deploy/,common.sh cuewave install install-compose new-env)
BUILT_TESTS := node_modules/.cache/tests
# Three workers for two cores, as many tests wait for a server, a browser or a time limit.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist worksteal

.PHONY: demo test test-long test-typescript lint bench browser

demo: .venv/.server static/dist/runner.js
	@CUEWAVE_HOME="$${CUEWAVE_HOME:-$(CURDIR)/.demo}" exec $(BIN)/cuewave demo --port $(PORT)

test: .venv/.everything static/dist/runner.js browser test-typescript
	$(PYTEST) -m "not long" $(ARGS)

test-long: .venv/.everything static/dist/runner.js browser
	$(PYTEST) -m long --postgres $(ARGS)

# The banner is for jsPsych, which writes to `window` as it loads.
test-typescript: node_modules/.package-lock.json
	rm -rf $(BUILT_TESTS)
	node_modules/.bin/esbuild static/tests/*.test.ts --bundle --platform=node --log-level=warning \
		--loader:.css=empty --banner:js="globalThis.window = {};" \
		--outdir=$(BUILT_TESTS) --out-extension:.js=.cjs
	node --no-warnings --test --test-reporter=spec $(BUILT_TESTS)/*.cjs

lint: .venv/.everything node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	npm run --silent lint
	shellcheck --external-sources $(SHELL_SCRIPTS)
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
	$(PIP) --editable '.[fit,models,dev]'
	@touch .venv/.server $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

static/dist/runner.js: node_modules/.package-lock.json $(BROWSER_SOURCES)
	npm run --silent build
