PYTHON ?= python3
BIN := .venv/bin

DESKTOPS := x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-manylinux_2_28 x86_64-manylinux_2_28

.PHONY: run test lint wheels bench setup

run: setup
	$(BIN)/streamlit run app.py

# Two processes of two threads each would spend half of two cores on waiting for each other.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Fails if an install on any of these would need a compiler. It reads metadata, and installs nothing.
wheels: .venv/installed
	for desktop in $(DESKTOPS); do \
	  MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile --quiet --system-certs --only-binary :all: \
	    --python-platform $$desktop pyproject.toml requirements.txt >/dev/null || exit 1; \
	done

bench: setup
	$(BIN)/python -m benchmarks

setup: .venv/ready

.venv/installed: requirements.txt requirements-dev.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# numba compiles UMAP now, so that the first map does not wait for it.
.venv/ready: .venv/installed
	$(BIN)/python -c "from gclviz.analysis.umap_process import UMAP_PROCESS; UMAP_PROCESS.wait_until_ready()"
	touch $@
