PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install
# The hub's accounts must be able to read its environment, and the Python that this is made from.
HUB ?= /opt/hlo-viz-test-hub
HUB_PYTHON ?= /usr/bin/python3

.PHONY: help lab test test-hosts test-hub hub-memory hub-environment test-homework test-torch test-xla-gpu lint bench gpu-check bundle

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-14s %s\n", $$1, $$2 }'

lab: $(VENV)/.has-lab ## open your own copy of the course in JupyterLab; ARGS go to JupyterLab
	$(BIN)/hlo-viz lab $(ARGS)

# A file's tests share a notebook or a lesson's run, so each file stays in one process.
test: $(VENV)/.has-dev ## run the tests, the manual's examples and the lessons; ARGS go to pytest
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder $(ARGS)

# The widgets' extensions are those of the main environment.
AS_ON_BINDER = JUPYTER_PATH=$(abspath $(VENV))/share/jupyter $(VENV)-binder/bin/python
test-hosts: $(VENV)/.has-hosts $(VENV)-binder/.installed ## try the widgets in the other hosts, Firefox and Binder's Jupyter
	$(BIN)/python -m pytest tests/hosts -k "not jupyterlab"
	$(AS_ON_BINDER) -m pytest tests/hosts -k jupyterlab
	$(AS_ON_BINDER) -m pytest tests/browser/test_kernel.py tests/browser/test_boxes.py

test-hub: hub-environment $(VENV)/.has-dev ## as root: run a class on JupyterHub; makes and removes accounts hlo-viz-test-*, and installs in /opt
	HLO_VIZ_HUB=$(HUB) $(BIN)/python -m pytest tests/hub --exitfirst $(ARGS)

hub-memory: hub-environment $(VENV)/.has-dev ## as root: measure each student's memory, on the same hub; ARGS=--help lists the options
	HLO_VIZ_HUB=$(HUB) $(BIN)/python -m tests.hub.memory $(ARGS)

test-homework: $(VENV)-homework/.installed ## mark the example assignment with nbgrader
	$(VENV)-homework/bin/python -m pytest tests/homework

test-torch: $(VENV)-torch/.installed ## hold viz.from_torch to PyTorch's own results
	$(VENV)-torch/bin/python -m pytest tests/torch_models

test-xla-gpu: $(VENV)-xla-gpu/.installed ## compile for the H100 and the A100, which needs no card
	$(VENV)-xla-gpu/bin/python -m pytest tests/gpu_compiler

lint: $(VENV)/.has-dev widgets/node_modules/.installed ## run the linters and type checkers (needs Node.js)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd widgets && npm run lint && npm run typecheck
	cd hlo_viz/draw/marks && ../../../widgets/node_modules/.bin/biome lint --skip=style/noDescendingSpecificity picture.css

bench: $(VENV)/.has-bench ## run the benchmarks; ARGS go to them
	$(BIN)/python -m tests.benchmarks $(ARGS)

gpu-check: ## test and time the GPU route with the packages that python3 has; installs nothing
	HLO_VIZ_REQUIRE_GPU=1 $(PYTHON) -m pytest tests/gpu
	$(PYTHON) -m tests.benchmarks.gpu_fft

bundle: $(VENV)/.has-dev widgets/node_modules/.installed ## build hlo_viz/widgets/static from widgets/src (needs Node.js)
	$(BIN)/python widgets/write_messages.py > widgets/src/messages.ts
	cd widgets && npx biome format --write src/messages.ts && npm run build

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hlo_viz needs Python 3.11 or later. Name one, as in: make lab PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable ".[$*]"
	touch $@

# This is the install of docs/guides/class.md. pip builds the checkout anew each time, and keeps the rest.
hub-environment:
	@test "$$(id -u)" = 0 || { echo "The hub needs root, to make and then remove Unix accounts named hlo-viz-test-*" >&2; exit 1; }
	umask 022 && { test -x $(HUB)/bin/pip || $(HUB_PYTHON) -m venv $(HUB); }
	umask 022 && env -u PYTHONPATH $(HUB)/bin/pip install --quiet ".[hub]"
	umask 022 && { test -d $(HUB)/node_modules/.bin || npm install --prefix $(HUB) --no-audit --no-fund configurable-http-proxy@5; }

# What is large, or would change JupyterLab, gets an environment on top of the main one.
# Under Binder's versions, a widget's messages run in a subshell of the kernel.
$(VENV)-binder/.installed: PACKAGES = "jupyterlab==4.4.*" ipykernel==7.0.1
$(VENV)-homework/.installed: PACKAGES = nbgrader
$(VENV)-torch/.installed: PACKAGES = torch==2.13.0 torch-mlir
$(VENV)-xla-gpu/.installed: PACKAGES = "jax[cuda12-local]" nvidia-cuda-nvcc-cu12 nvidia-cuda-runtime-cu12
$(foreach name,binder homework torch xla-gpu,$(VENV)-$(name)/.installed): $(VENV)/.has-dev
	$(BIN)/python -m venv --without-pip $(@D)
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$($(@D)/bin/python -c 'import site; print(site.getsitepackages()[0])')/main.pth"
	$(@D)/bin/python -m pip install $(PACKAGES)
	touch $@

widgets/node_modules/.installed: widgets/package.json
	cd widgets && npm install --no-audit --no-fund
	touch $@
