# Every target does the set-up that it needs. `make help` lists them.

VENV := .venv/bin
RELEASE := build/release
JOBS := $(shell nproc)
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(JOBS)
export CMAKE_GENERATOR ?= Ninja
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS) --test-dir

.PHONY: help setup package wheel programs demo test bench docs style lint sanitize format clean

help:
	@sed -n 's/^\([a-z]*\):.* ## /\1\t/p' Makefile | expand -t 10

# The jobs of scripts/setup that the goal needs, and whether it builds more than the package.
JOBS_TO_SET_UP := build
ALL_PROGRAMS := OFF
programs lint: JOBS_TO_SET_UP := build test
programs lint: ALL_PROGRAMS := ON
wheel: JOBS_TO_SET_UP := build wheel

setup: ## install the missing packages that a build needs, and make .venv
	@scripts/setup $(JOBS_TO_SET_UP)

# Debian 12's pip lacks -C, the short form of --config-settings.
package: setup ## build the package for this machine, and install it in .venv
	@rm -rf build/package
	$(VENV)/pip wheel -q . -w build/package --no-deps --no-build-isolation \
	  --config-settings=build-dir=$(RELEASE) --config-settings=build.targets=_core_stub \
	  $(patsubst %,--config-settings=cmake.define.IRONSAND_%=$(ALL_PROGRAMS),TESTS EXAMPLES BENCH) \
	  --config-settings=cmake.define.IRONSAND_WERROR=$(if $(CI),ON,OFF)
	$(VENV)/pip install -q --no-deps --force-reinstall build/package/*.whl

wheel: package ## make a manylinux wheel and an sdist in dist/
	@rm -rf dist
	PATH="$(CURDIR)/$(VENV):$$PATH" auditwheel repair -w dist build/package/*.whl
	$(VENV)/python -m build --sdist --no-isolation -o dist

programs: package
	cmake --build $(RELEASE) -- --quiet

demo: package ## run a multi-core design, a graph, and a broken design
	@printf '\n== Four cores and a memory tile\n'
	@$(VENV)/ironsand run examples/python/whole_column.py
	@printf '\n== A graph of operators\n'
	@$(VENV)/ironsand run examples/python/gated_graph.py
	@printf '\n== A design that would hang a device, and why\n'
	@! $(VENV)/ironsand run examples/broken/stalled_broadcast.py

test: programs ## run the C++ tests, the examples and the Python tests
	$(CTEST) $(RELEASE)
	IRONSAND_CACHE=$(CURDIR)/$(RELEASE)/kernel-cache $(VENV)/pytest -q

bench: programs ## measure against peers; SUITES="dataflow graphs" picks some
	@CMAKE_ARGS=-DLLAVA_BUILD=OFF scripts/setup bench
	$(VENV)/pytest -q -m peer
	$(VENV)/python bench/run.py $(SUITES)

docs: package ## build the manual as a site, in build/site
	@scripts/setup docs
	$(VENV)/mkdocs build

# What needs no build comes first.
style:
	@scripts/setup style
	scripts/format --check
	$(VENV)/ruff check -q .

lint: style package ## clang-format, clang-tidy, ruff and mypy
	@scripts/setup lint
	cp $(RELEASE)/python/_core.pyi python/ironsand/
	$(VENV)/mypy
	scripts/tidy $(RELEASE)

# $(call sanitized,FOLDER,SANITIZERS). Clang builds this in half of GCC's time.
sanitized = CXX=$$(command -v clang++-19 || echo c++) cmake -B $(1) -DCMAKE_BUILD_TYPE=None \
  -DIRONSAND_TESTS=ON -DIRONSAND_SANITIZERS=$(2) --log-level=WARNING

sanitize: ## the C++ tests under ASan and UBSan, and the machine's under TSan
	@scripts/setup sanitize
	$(call sanitized,build/asan,address$(comma)undefined)
	cmake --build build/asan -- --quiet
	$(CTEST) build/asan
	$(call sanitized,build/tsan,thread) -DIRONSAND_LAST_LAYER=runtime
	cmake --build build/tsan --target machine_tests -- --quiet
	@# The mutants run on one thread, and would take minutes here.
	GTEST_FILTER='-Mutants.*' $(CTEST) build/tsan -R '^machine$$'
comma := ,

format: ## format all code in place
	@scripts/setup style
	scripts/format

clean: ## remove everything that was built
	rm -rf build dist
