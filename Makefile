PYTHON ?= python3
# The release that the tests and benchmarks ran on. For the newest allowed: make TORCH=torch
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test benchmark install-check

demo: .venv/core
	$(BIN)/qmolprop predict MEA
	$(BIN)/qmolprop screen -o results/demo/screen
	$(BIN)/qmolprop bde NCCO --draw results/demo/ethanolamine.svg -o results/demo/ethanolamine.csv
	$(BIN)/qmolprop compare --dataset handbook_boiling_point --sample 1200 \
		--models vqr,qsvr,svr,rf,mlp -o results/demo

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4

benchmark: .venv/benchmark
	$(BIN)/python -m benchmarks.circuits
	$(BIN)/python -m benchmarks.wide
	$(BIN)/python -m benchmarks.full_table
	$(BIN)/python -m benchmarks.heads
	$(BIN)/python -m benchmarks.dmpnn
	$(BIN)/python -m benchmarks.bde
	$(BIN)/python -m benchmarks.everything

# Two clean environments: a wheel beside the tested torch, then the last commit by its git URL with
# the newest releases that pyproject.toml allows. On Linux those bring gigabytes of CUDA.
# Anything on standard error counts as a failure.
install-check:
	set -e; dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; cd "$$dir"; \
	run() { env/bin/qmolprop "$$@" 2>errors && ! test -s errors || { cat errors; exit 1; }; }; \
	check() { \
		$(PYTHON) -m venv --clear env; env/bin/pip install --quiet "$$@"; \
		env/bin/pip list 2>/dev/null | grep -E '^(torch|scikit-learn|rdkit|pandas|numpy)'; \
		run predict MEA; run bde MEA; run screen -o screen; \
		run compare --dataset handbook_boiling_point --sample 200 --folds 2 --epochs 2 \
			--models vqr,hq-gat,egc -o compare; \
		run predict CCO --model-path "$(CURDIR)/tests/fixtures/format-1/gcn"; \
	}; \
	$(PYTHON) -m venv builder; builder/bin/pip wheel --quiet --no-deps "$(CURDIR)"; \
	check "$(TORCH)" qmolprop-*.whl; check "git+file://$(CURDIR)"

.venv/core: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)" -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/test .venv/benchmark: .venv/core
	$(BIN)/pip install --quiet -e ".[$(@F)]"
	touch $@
