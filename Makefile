PYTHON ?= python3
BIN := .venv/bin
EXTRAS := bench,dev
ifeq ($(shell uname -sm),Linux x86_64)
EXTRAS := $(EXTRAS),ros
endif

# The venv brings its own ROS, which must not meet one that this shell has sourced.
unexport ROS_DISTRO AMENT_PREFIX_PATH CMAKE_PREFIX_PATH PYTHONPATH RMW_IMPLEMENTATION
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE
ifdef ROS_DISTRO
unexport LD_LIBRARY_PATH
endif

.PHONY: demo test setup models/yard models/demonstrators

demo: setup
	$(BIN)/lcil demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest

setup: .venv/installed

models/yard: setup
	rm -rf build/lessons $@
	$(BIN)/lcil sim yard --lessons build/lessons
	$(BIN)/lcil train --data build/lessons --out $@
	rm -rf build/lessons

models/demonstrators: setup
	$(BIN)/python -m lcil_ros.benchmarks.demonstrators

.venv/installed: pyproject.toml setup.py requirements.txt CMakeLists.txt $(wildcard msg/* srv/* action/*)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --editable ".[$(EXTRAS)]"
	touch $@
