PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements/constraints.txt

.PHONY: install install-dev demo test check stubs pins

install: $(VENV)/installed
install-dev: $(VENV)/installed-dev

demo: install
	$(BIN)/chaja demo

NODE_EXAMPLE := clients/examples/node-grpc

test: check $(if $(shell command -v npm),$(NODE_EXAMPLE)/node_modules)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: install-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

# After a change to the wire contract.
stubs: install-dev
	PATH="$(abspath $(BIN)):$$PATH" python -m grpc_tools.protoc -Iprotos protos/chaja/v1/retrieval.proto \
		$(foreach kind,python grpc_python mypy mypy_grpc,--$(kind)_out=clients/python)

# After a change to the dependencies: pins what the venv holds.
pins:
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools | sed 's/+cpu$$//' > requirements/constraints.txt

$(NODE_EXAMPLE)/node_modules: $(NODE_EXAMPLE)/package.json
	npm install --silent --no-audit --no-fund --prefix $(NODE_EXAMPLE)
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Chaja needs Python 3.11 or newer: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml $(wildcard requirements/*.txt) | $(BIN)/pip
	@echo "Installing Chaja into $(VENV), which takes a minute or two"
	$(INSTALL) --editable .
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) --requirement requirements/dev.txt
	@touch $@
