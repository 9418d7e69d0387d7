PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint pytest install

# A piece from the bundled model, in out/. It needs only the plain install.
demo: .venv/base
	$(BIN)/ritornello compose --force -o out/demo.mid -o out/demo.png -o out/demo.wav

test: lint pytest

pytest: .venv/dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/dev
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

install: .venv/dev

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing into .venv; the first time takes a few minutes."
	$(INSTALL) -e .
	touch $@

# On a Mac, the pinned PyTorch needs Apple silicon and macOS 14.
.venv/dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing into .venv; the first time takes a few minutes."
	$(INSTALL) -e ".[train,studio,dev]"
	touch $@ .venv/base
