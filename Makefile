PYTHON ?= python3
# The release that the tests and benchmarks ran on. Any from 2.6 on should work: make TORCH=torch
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test benchmark

demo: .venv/core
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
	$(BIN)/python -m benchmarks.full_table
	$(BIN)/python -m benchmarks.heads
	$(BIN)/python -m benchmarks.dmpnn
	$(BIN)/python -m benchmarks.bde

.venv/core: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)" -e .
	touch $@

.venv/test .venv/benchmark: .venv/core
	$(BIN)/pip install --quiet -e ".[$(@F)]"
	touch $@
