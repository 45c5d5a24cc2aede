PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
# Tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install test lint ruff mypy layers console-types bench scale retrieval knowledge queue waits faults chaos soak secrets constraints

# Serve the example project. Every target takes ARGS, as in `make run ARGS="--port 9000"`.
run: $(INSTALLED)
	$(BIN)/perdure dev $(ARGS)

install: $(INSTALLED)

# Tests spend much of their time waiting for other processes, so each core gets two.
test: $(INSTALLED)
	$(BIN)/pytest --numprocesses=$$((2 * $$(getconf _NPROCESSORS_ONLN))) --maxprocesses=8 \
		--dist=worksteal --durations=15 -rfEs $(ARGS)

lint: mypy ruff layers console-types

ruff: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check

mypy: $(INSTALLED)
	$(BIN)/mypy

layers: $(INSTALLED)
	$(BIN)/lint-imports

console-types: $(INSTALLED)
	$(BIN)/python -m tests.console_types

.PHONY: client client-lint
# The npm package, as clients/js/perdure-client-VERSION.tgz. Its types come from the routes.
client: clients/js/dist/packed

lint: client-lint
client-lint: client
	cd clients/js && npm run --silent lint

clients/js/dist/packed: $(INSTALLED) clients/js/node_modules/installed \
		$(shell find app/perdure clients/js/src -name '*.py' -o -name '*.ts' ! -name openapi.ts)
	cd clients/js && PATH="$(abspath $(BIN)):$$PATH" npm pack --loglevel=error
	touch $@

clients/js/node_modules/installed: clients/js/package.json
	cd clients/js && npm install --ignore-scripts --legacy-peer-deps --no-package-lock --no-audit \
		--no-fund --loglevel=error
	touch $@

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ARGS)

scale: $(INSTALLED)
	$(BIN)/python -m benchmarks.scale

retrieval: $(INSTALLED)
	$(BIN)/python -m benchmarks.retrieval $(ARGS)

knowledge: $(INSTALLED)
	$(BIN)/python -m benchmarks.knowledge $(ARGS)

queue: $(INSTALLED)
	$(BIN)/python -m benchmarks.queue $(ARGS)

waits: $(INSTALLED)
	$(BIN)/python -m benchmarks.waits $(ARGS)

faults: $(INSTALLED)
	$(BIN)/python -u -m benchmarks.proof $(ARGS)

chaos: $(INSTALLED)
	$(BIN)/python -u -m benchmarks.proof.chaos $(ARGS)

soak: $(INSTALLED)
	$(BIN)/python -m benchmarks.soak $(ARGS)

# The passwords for docker-compose.yml.
secrets:
	@$(PYTHON) deploy/make_secrets.py

# Pin the newest version of every dependency.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet --editable ".[azure,bedrock,local,otlp,dev]"
	build/pins/bin/pip freeze --exclude-editable > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[azure,bedrock,local,otlp,dev]"
	touch $@
