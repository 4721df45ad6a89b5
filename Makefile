PYTHON ?= python3
BIN := .venv/bin
DATA ?= data
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test chaos lint kafka bench model clean

demo: .venv
	$(BIN)/tocsin demo

test: .venv
	$(BIN)/python -m pytest

# A failed install leaves the folder out of date, so the next run tries again.
.venv: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Tocsin needs Python 3.11 or later: set PYTHON=...")'
	$(PYTHON) -m venv .venv && $(INSTALL) -e '.[test]' && touch .venv || { touch -t 200001010000 .venv; exit 1; }

lint: .venv
	$(INSTALL) -e '.[lint,train]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

chaos: .venv
	$(BIN)/python -m pytest tests/chaos --posts 1000000

kafka:
	$(PYTHON) deploy/kafka/broker.py

bench: .venv
	$(BIN)/python -m benchmarks --data $(DATA)

model: .venv
	$(INSTALL) -e '.[train]'
	$(BIN)/python -m tocsin.pipelines.training.recipe --data $(DATA)

clean:
	rm -rf .venv .bench build dist *.egg-info
	find models pipelines workers -name __pycache__ -prune -exec rm -rf {} +
