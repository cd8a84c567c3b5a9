PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo install test lint

demo: install
	$(BIN)/answerpin demo

install: .venv/has-default

# The platform tests mostly wait on sockets, so four workers help even on two cores.
test: .venv/has-test
	$(BIN)/pytest --numprocesses 4 --dist loadgroup

# The four source folders install as one package, which mypy and import-linter find through links.
lint: .venv/has-all
	mkdir -p .links/answerpin
	for folder in adapters bot engine models; do ln -sfn ../../$$folder .links/answerpin/$$folder; done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=.links $(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-default: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test]'
	touch $@ .venv/has-default

.venv/has-all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[lint,test,theses]'
	touch $@ .venv/has-test .venv/has-default
