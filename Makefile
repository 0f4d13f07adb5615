PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install

.PHONY: help lab test test-hosts test-homework test-torch test-xla-gpu lint bench gpu-check bundle

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-14s %s\n", $$1, $$2 }'

lab: $(VENV)/.has-lab ## open the course in JupyterLab; ARGS go to JupyterLab
	$(BIN)/hlo-viz lab notebooks $(ARGS)

# A file's tests share a notebook or a lesson's run, so each file stays in one process.
test: $(VENV)/.has-dev ## run the tests, the manual's examples and the lessons; ARGS go to pytest
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

test-hosts: $(VENV)/.has-hosts $(VENV)-binder/.installed ## try the widgets in the other hosts, Firefox and Binder's Jupyter
	$(BIN)/python -m pytest tests/hosts -k "not jupyterlab"
	$(VENV)-binder/bin/python -m pytest tests/hosts -k jupyterlab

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

# Binder's versions, under which a widget's messages run in a subshell.
$(VENV)-binder/.installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --editable ".[dev]" "jupyterlab==4.4.*" ipykernel==7.0.1
	touch $@

# nbgrader turns on JupyterLab extensions and PyTorch and the CUDA plugin are large, so each gets an environment on top of the main one.
$(VENV)-homework/.installed: PACKAGES = nbgrader
$(VENV)-torch/.installed: PACKAGES = torch==2.13.0 torch-mlir
$(VENV)-xla-gpu/.installed: PACKAGES = "jax[cuda12-local]" nvidia-cuda-nvcc-cu12 nvidia-cuda-runtime-cu12
$(VENV)-homework/.installed $(VENV)-torch/.installed $(VENV)-xla-gpu/.installed: $(VENV)/.has-dev
	$(BIN)/python -m venv --without-pip $(@D)
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$($(@D)/bin/python -c 'import site; print(site.getsitepackages()[0])')/main.pth"
	$(@D)/bin/python -m pip install $(PACKAGES)
	touch $@

widgets/node_modules/.installed: widgets/package.json
	cd widgets && npm install --no-audit --no-fund
	touch $@
