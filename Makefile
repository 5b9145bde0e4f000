BIN := $(CURDIR)/.venv/bin
JOBS := $(shell nproc)
export PATH := $(BIN):$(PATH)
export CCACHE_BASEDIR := $(CURDIR)
# So that `make test` reuses what `make demo` has compiled.
export CCACHE_IGNOREOPTIONS := -Werror
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(JOBS)

CPP_FILES = $(shell find src include python tests bench examples -name '*.cpp' -o -name '*.h' 2>/dev/null)
CLANG_FORMAT = $(shell command -v clang-format-19 || echo clang-format)
INSTALL = pip install --quiet --no-build-isolation --no-deps --force-reinstall -Cbuild-dir=build .

.PHONY: build develop demo test lint format asan tsan aarch64 fuzz bench clean

build:
	scripts/setup build
	@echo "Building tileprobe. The first build takes a few minutes."
	$(INSTALL)

develop:
	scripts/setup develop
	$(INSTALL) -Ccmake.define.TILEPROBE_DEVELOP=ON

demo: build
	scripts/demo

test: lint
	cmake --build build --target cpp_tests
	ctest --test-dir build --output-on-failure --parallel $(JOBS)
	scripts/sanitize address
	pytest --numprocesses $(JOBS) --dist worksteal

lint: develop
	$(CLANG_FORMAT) --dry-run --Werror $(CPP_FILES)
	ruff format --check .
	ruff check .
	mypy
	NODE_PATH=/usr/share/nodejs eslint --format unix src/view/page
	NODE_PATH=/usr/share/nodejs scripts/lint-css src/view/page/page.css
	tidy -quiet -errors src/view/page/page.html
	scripts/tidy

format:
	$(CLANG_FORMAT) -i $(CPP_FILES)
	ruff format .

asan: develop
	scripts/sanitize address

tsan: develop
	scripts/sanitize thread

aarch64: develop
	scripts/aarch64

fuzz: develop
	scripts/fuzz

bench: develop
	python bench/run.py

clean:
	rm -rf build dist .venv
