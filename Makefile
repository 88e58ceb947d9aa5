PYTHON ?= python3
# The release that the tests and benchmarks ran on. Any from 2.6 on should work: make TORCH=torch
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
	$(BIN)/python -m benchmarks.full_table
	$(BIN)/python -m benchmarks.heads
	$(BIN)/python -m benchmarks.dmpnn
	$(BIN)/python -m benchmarks.bde
	$(BIN)/python -m benchmarks.everything

# Installs a wheel, and then the last commit by its git URL, each into a clean environment.
install-check:
	set -e; dir=$$(mktemp -d); trap 'rm -rf "$$dir"' EXIT; cd "$$dir"; \
	$(PYTHON) -m venv builder; builder/bin/pip wheel --quiet --no-deps "$(CURDIR)"; \
	for source in "$$dir"/qmolprop-*.whl "git+file://$(CURDIR)"; do \
		$(PYTHON) -m venv --clear env; env/bin/pip install --quiet "$(TORCH)" "$$source"; \
		env/bin/qmolprop predict MEA; env/bin/qmolprop bde MEA; env/bin/qmolprop screen -o screen; \
		env/bin/qmolprop compare --dataset handbook_boiling_point --sample 200 --models vqr -o compare; \
	done

.venv/core: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)" -e .
	touch $@

.venv/test .venv/benchmark: .venv/core
	$(BIN)/pip install --quiet -e ".[$(@F)]"
	touch $@
