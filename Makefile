# Needs Python 3.11+, git and make. With Node.js 20+ the tests cover jest, vitest and Playwright too.

PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
RUN := $(UV) run --locked --quiet
NODE_TOOLS := $(if $(shell command -v npm 2>/dev/null),tests/node/node_modules/.package-lock.json)

.PHONY: demo test lint benchmark

demo: $(UV)
	@$(RUN) flakewarden demo

test: $(UV) $(NODE_TOOLS)
	@$(RUN) python -m compileall -q bot checks handlers
	$(RUN) pytest --numprocesses=auto --maxprocesses=8 --random-order $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

benchmark: $(UV)
	@$(RUN) python -m benchmarks $(ARGS)

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target .tools uv \
		|| ($(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv)

tests/node/node_modules/.package-lock.json: tests/node/package-lock.json
	cd tests/node && npm ci --ignore-scripts --no-audit --no-fund
