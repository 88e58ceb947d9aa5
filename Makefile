PYTHON ?= python$(shell cat .python-version)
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

# The last commit, in a clean environment with the newest releases that pyproject.toml
# allows. Anything on standard error counts as a failure.
install-check:
	set -e; dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; \
	run() { env/bin/qmolprop "$$@" 2>errors && ! test -s errors || { cat errors; exit 1; }; }; \
	$(PYTHON) -m venv "$$dir/env"; cd "$$dir"; env/bin/pip install --quiet "git+file://$(CURDIR)"; \
	env/bin/pip list 2>/dev/null | grep -E '^(torch|scikit-learn|rdkit|pandas|numpy)'; \
	run predict MEA; run bde MEA; run screen -o screen; \
	run compare --dataset handbook_boiling_point --sample 200 --folds 2 --epochs 2 \
		--models vqr,hq-gat,egc -o compare; \
	run predict CCO --model-path "$(CURDIR)/tests/fixtures/format-1/gcn"

.venv/core: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/test .venv/benchmark: .venv/core
	$(BIN)/pip install --quiet -e ".[$(@F)]"
	touch $@
