# Needs Python 3.11+, git and make. The tests also need Node.js 20+, for GitHub's OpenAPI description,
# and its frameworks. TEST_WITHOUT_OPENAPI=1 runs them without it, and says what that skips. Those
# that need Go, Rust, Maven or Ruby skip without them; .ci/run installs them all.

PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
RUN := $(UV) run --locked --quiet
NODE_TOOLS := $(if $(shell command -v npm 2>/dev/null),tests/node/node_modules/.package-lock.json)

# Some machines set it, and then every run of pytest compiles its plugins and tests anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-long test-postgresql test-act compiled lint benchmark

demo: $(UV)
	@$(RUN) flakewarden demo

PYTEST := $(RUN) pytest --numprocesses=auto --maxprocesses=8 --dist=worksteal --random-order
# Their time goes to hundreds of real test runs, to installs, or to servers as processes.
SLOW := test_demo test_installing cli/test_rehearse checks/test_limits play/test_play \
	$(addprefix reproduction/test_,dependencies diagnose door harness measure older_and_renamed) \
	$(addprefix reproduction/test_,partial_names reproduce shims submodules teeth teeth_frameworks) \
	$(addprefix reproduction/test_,entries hunt leaked_state script_state) \
	$(addprefix runner/test_,properties recording_node recording_pytest) \
	$(addprefix stories/test_,first_month looks properties real_frameworks real_rerecording real_runners) \
	$(addprefix stories/test_,containers honest_fixes next_steps reach secrets setup ways_on) \
	$(addprefix stories/test_,job_log mcp notices overview pages_browser pages_untidy) \
	$(addprefix stories/test_,screening_step several_leases) \
	$(addprefix operations/test_,crash faults floods queue serve stalls) \
	$(addprefix frameworks/test_,go jest maven mocha nextest playwright sweeps vitest)
# Their runs take longest to start, so their part of the contract is slow too.
SLOW_TO_START := test_contract.py and (maven or jest or vitest or mocha or playwright)
# Minutes each, for which .ci/run has no room. Their frameworks' other tests are in it.
LONG := test_real_frameworks.py and (maven or playwright) or test_contract.py and maven
LONG_FILES := stories/test_real_frameworks frameworks/test_contract

test: compiled $(NODE_TOOLS)
	$(PYTEST) $(SLOW:%=--ignore=tests/%.py) --ignore=tests/long -k 'not ($(SLOW_TO_START))' $(ARGS)

test-slow: compiled $(NODE_TOOLS)
	$(PYTEST) $(SLOW:%=tests/%.py) tests/frameworks/test_contract.py \
		-k '(not test_contract.py or ($(SLOW_TO_START))) and not ($(LONG))' $(ARGS)

test-long: compiled $(NODE_TOOLS)
	$(PYTEST) tests/long $(LONG_FILES:%=tests/%.py) \
		-k 'not (test_real_frameworks.py or test_contract.py) or $(LONG)' $(ARGS)

# Between them these send every SQL statement of ours that the stories of `make test` do.
# ON_POSTGRESQL='*' runs all the stories there.
ON_POSTGRESQL := cells commands empty_diagnosis evidence export intake moves_by_file notices \
	overview pages_access refusals same_failure suspect_states suspects upkeep
test-postgresql: compiled $(NODE_TOOLS)
	TEST_STORE=postgresql $(RUN) pytest --random-order -p no:cacheprovider \
		$(ON_POSTGRESQL:%=tests/stories/test_%.py) $(ARGS)

# act runs the workflows that `init` makes. Needs Linux with user namespaces, `ip` and micromamba.
test-act: compiled .tools/act/fetched
	$(RUN) tests/act/isolated.sh pytest --numprocesses=2 tests/act/first_day.py $(ARGS)

.tools/act/fetched: tests/act/fetch.sh uv.lock | $(UV)
	tests/act/fetch.sh $(UV)

# The tests start the command line hundreds of times.
compiled: $(UV)
	@$(RUN) python -m compileall -q src bot checks handlers

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) python -m tests.portable
	$(RUN) lint-imports

benchmark: $(UV)
	@$(RUN) python -m benchmarks $(ARGS)

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target .tools uv \
		|| ($(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv)

tests/node/node_modules/.package-lock.json: tests/node/package-lock.json
	cd tests/node && npm ci --ignore-scripts --no-audit --no-fund
