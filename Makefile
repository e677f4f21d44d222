PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
HEAVY ?= $(VENV)/heavy
OLDEST ?= $(VENV)/oldest
WINE ?= $(VENV)/wine
INSTALL := -m pip install --quiet --disable-pip-version-check --constraint packaging/constraints.txt
PIP := $(BIN)/python $(INSTALL)
BUNDLE_PIP := build/venv/bin/python $(INSTALL)
MEMORY_SERVER := @modelcontextprotocol/server-memory@2026.8.31
# No test cuts the power, so none has to wait for the disk.
PYTEST = $$(command -v eatmydata) $(BIN)/pytest --numprocesses auto --maxprocesses 4

# Without its bytecode cached, every start of Memdesk and of its workers takes a second longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo meaning test test-slow test-frameworks test-windows lint wheel bundle test-packages stress bench screenshots clean

run: $(VENV)/.app
	@$(BIN)/memdesk $(ARGS)

demo: $(VENV)/.app
	@$(BIN)/memdesk --demo

# `make run` installs what search by meaning needs. This target stays for scripts that call it.
meaning: $(VENV)/.app

test: $(VENV)/.test
	@sh packaging/system-packages.sh
	$(PYTEST) $(or $(ARGS),-m "not slow")

test-slow: $(VENV)/.test
	@sh packaging/system-packages.sh
	$(PYTEST) -m slow $(ARGS)

test-frameworks: $(VENV)/.test $(HEAVY)/.made
	@sh packaging/heavy-programs.sh $(abspath $(HEAVY))/programs
	HEAVY=$(abspath $(HEAVY)) $(PYTEST) tests/heavy/test_*.py $(ARGS)

# Python for Windows, under Wine. WINE names the folder that holds both.
test-windows:
	PYTHON=$(PYTHON) bash packaging/wine.sh $(WINE) -m pytest -p no:cacheprovider -p tests.support.wine \
		--numprocesses 2 $(or $(ARGS),$(addprefix tests/,storage writing sync index cli gui/test_main_job.py))

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

wheel: $(VENV)/.made
	rm -rf build/lib dist/*.whl
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist .

# From the wheel, in an environment of its own, so that nothing of the tests gets in.
bundle: wheel
	@sh packaging/system-packages.sh
	$(PYTHON) -m venv build/venv
	$(BUNDLE_PIP) "$$(echo dist/*.whl)[meaning,bundle]"
	$(BUNDLE_PIP) --no-deps --force-reinstall dist/*.whl
	build/venv/bin/pyinstaller --noconfirm --log-level WARN packaging/memdesk.spec

test-packages: $(VENV)/.test bundle
	$(BIN)/pytest --timeout 900 tests/shipping/*.py $(ARGS)

# The oldest libraries and SQLite that Memdesk allows.
.PHONY: test-oldest
OLDEST_TESTS := tests/oldest/test_*.py tests/history/test_compatibility.py
test-oldest: $(OLDEST)/.made
	@sh packaging/system-packages.sh
	LD_PRELOAD=$(abspath $(OLDEST))/sqlite-3.34/preload.so xvfb-run --auto-servernum \
		--server-args="-screen 0 1600x1000x24" $$(command -v eatmydata) \
		$(OLDEST)/bin/pytest $(or $(ARGS),$(OLDEST_TESTS))

stress: $(VENV)/.test
	@sh packaging/system-packages.sh
	$(BIN)/python -W ignore -m benchmarks.stress $(ARGS)
	$(if $(ARGS),,RANDOM_SESSIONS=25 $(BIN)/pytest --numprocesses auto tests/writing/test_random_sessions.py)

bench: $(VENV)/.test
	@sh packaging/system-packages.sh
	$(BIN)/python -W ignore -m benchmarks $(ARGS)

screenshots: $(VENV)/.test
	@sh packaging/system-packages.sh
	xvfb-run --auto-servernum --server-args="-screen 0 1600x1000x24" $(BIN)/python docs/screenshots.py $(ARGS)

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/.made:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Memdesk needs Python 3.11 or newer. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)"; exit 1; }
	@$(PYTHON) -m venv $(VENV) || \
		{ echo "This Python has no venv module. On Debian or Ubuntu: sudo apt install python3-venv"; exit 1; }
	@touch $@

$(VENV)/.app: $(VENV)/.made pyproject.toml packaging/constraints.txt
	@echo "Installing Memdesk into $(VENV)"
	@$(PIP) --editable '.[meaning]'
	@touch $@

$(VENV)/.test: $(VENV)/.app packaging/frameworks.txt
	@echo "Installing the test tools and the agent frameworks into $(VENV)"
	@$(PIP) --editable '.[test,lint,meaning]'
	@$(PIP) --no-deps --ignore-requires-python --requirement packaging/frameworks.txt
	@$(PIP) --no-deps --ignore-requires-python --upgrade --target $(VENV)/definable-0.5 definable==0.5.0
	@sh packaging/system-packages.sh
	@! command -v npm >/dev/null || npm install --silent --no-save --no-package-lock --ignore-scripts --prefix $(VENV) $(MEMORY_SERVER)
	@touch $@

$(HEAVY)/.made: packaging/heavy.txt | $(VENV)/.made
	@echo "Installing the heavy frameworks into $(HEAVY)"
	@$(PYTHON) -m venv $(HEAVY)
	@$(HEAVY)/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-compile --requirement $<
	@touch $@

$(OLDEST)/.made: pyproject.toml packaging/constraints.txt packaging/oldest.sh | $(VENV)/.made
	@echo "Installing the oldest versions into $(OLDEST)"
	@PYTHON=$(PYTHON) sh packaging/oldest.sh $(abspath $(OLDEST))
	@touch $@
