# `make` needs only a compiler and the libraries (`scripts/setup build`). The other targets set themselves up.
JOBS ?= $(shell nproc)
PYTHON = /usr/bin/python3
PYTEST = $(PYTHON) -m pytest
# The lab makes namespaces and cgroups, so it alone needs root.
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=K8S_BIN PYTHONDONTWRITEBYTECODE=1)
MAKEFLAGS += --no-print-directory

.PHONY: all install arm64 release test-arm64 test-release \
	image lab-images package generate order-code demo test lint quick-lint test-unit test-integration test-e2e test-cgroup2 \
	test-nodes test-versions test-soak test-threads test-no-unity test-upgrade test-dockerfile fuzz bench clean configure-checked
.NOTPARALLEL:

all:
	cmake -S . -B build $(CMAKE_FLAGS) --log-level=WARNING
	cmake --build build -j $(JOBS)

PREFIX ?= /usr/local
install: all
	scripts/command-tree build $(DESTDIR)$(PREFIX)

image: all
	rm -rf build/image
	scripts/image-tree build build/image
	scripts/pack-image build/image build/tare-image.tar localhost/tare:dev

lab-images: image
	cmake --build build --target grow
	scripts/pack-image build/grow-image build/grow-image.tar localhost/grow:lab

package: all
	scripts/package build

arm64: setup-build setup-arm64
	cmake -S . -B build/arm64 --toolchain $(CURDIR)/cmake/arm64.cmake -DTARE_TESTS=ON $(CMAKE_FLAGS) --log-level=WARNING
	cmake --build build/arm64 -j $(JOBS) --target tare tare-agent tare-reporter

# Where the release will be published. The chart, install.yaml and the krew manifest name these.
export IMAGE ?= localhost/tare
export HOMEPAGE ?= http://localhost/tare
release: setup-build setup-release all arm64
	scripts/release build/dist build build/arm64

generate: setup-test
	$(PYTHON) scripts/generate.py

order-code: setup-bench all
	$(PYTHON) scripts/order_code.py

setup-%:
	@scripts/setup $*

demo: setup-build setup-lab lab-images
	$(AS_ROOT) scripts/demo

test: CMAKE_FLAGS += -DTARE_WERROR=ON
# The integration tests leave a core idle, and clang-tidy takes it.
test: configure-checked quick-lint test-unit package
	nice -n 19 scripts/tidy build/checked $(JOBS) & tidy=$$!; $(INTEGRATION); status=$$?; wait $$tidy && exit $$status
	$(MAKE) test-e2e CMAKE_FLAGS='$(CMAKE_FLAGS)'

configure-checked: setup-build setup-lab setup-test
	cmake -S . -B build/checked -DTARE_TESTS=ON -DTARE_SANITIZE=ON -DTARE_WERROR=ON -DCMAKE_BUILD_TYPE=None --log-level=WARNING

quick-lint: setup-test
	scripts/lint

lint: configure-checked quick-lint
	scripts/tidy build/checked $(JOBS)

test-unit: configure-checked
	cmake --build build/checked -j $(JOBS) --target unit-tests
	ctest --test-dir build/checked -j $(JOBS) --output-on-failure --no-tests=error

INTEGRATION = $(PYTEST) tests/integration
test-integration: setup-build setup-lab setup-test package
	$(INTEGRATION)

# A lab mostly waits, and each file has its own, so two files run at a time.
test-e2e: setup-build setup-lab setup-test lab-images
	$(AS_ROOT) $(PYTEST) --numprocesses=2 --dist=loadfile tests/e2e

test-nodes: setup-build setup-lab setup-test lab-images
	$(AS_ROOT) $(PYTEST) $(or $(TESTS),tests/nodes)

VERSIONS ?= 1.30.3 1.31.4 1.32.3 1.33.4 1.34.3
test-versions: setup-build setup-lab setup-test $(VERSIONS:%=setup-kubernetes-%) lab-images
	$(AS_ROOT) tests/lab/test-versions $(VERSIONS) -- $(TESTS)

test-arm64: arm64
	cmake --build build/arm64 -j $(JOBS) --target unit-tests
	qemu-aarch64 build/arm64/bin/tare plan
	ctest --test-dir build/arm64 -j $(JOBS) --output-on-failure --no-tests=error

test-release: setup-lab setup-test release
	$(PYTEST) tests/release

test-soak: setup-build setup-lab setup-test lab-images
	$(AS_ROOT) $(PYTEST) -s $(or $(TESTS),tests/soak)

test-cgroup2: setup-build setup-lab setup-test setup-vm lab-images
	$(AS_ROOT) env VM_APPEND=hugepages=64 tests/lab/cgroup2-vm env SLOWDOWN=8 $(PYTEST) -vv --color=no $(or $(TESTS),tests/e2e)

# The command is static, which ThreadSanitizer cannot be, so the tests use the ordinary one.
test-threads: setup-build setup-lab setup-test all
	cmake -S . -B build/threads -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-g1 -fsanitize=thread -Wno-tsan' --log-level=WARNING
	cmake --build build/threads -j $(JOBS) --target tare-agent tare-reporter
	TSAN_OPTIONS=halt_on_error=1 PYTHONPATH=tests $(PYTEST) -p harness.threads \
		$(or $(TESTS),$(patsubst %,tests/integration/test_%.py,agent disruption faults rollout sizing))

# A unity build hides a missing include.
test-no-unity: setup-build setup-test
	cmake -S . -B build/no-unity -DCMAKE_UNITY_BUILD=OFF -DTARE_TESTS=ON -DTARE_WERROR=ON -DCMAKE_BUILD_TYPE=None --log-level=WARNING
	cmake --build build/no-unity -j $(JOBS)

RELEASE ?= e589c29 db7d44a
build/release-%/build/bin/tare:
	mkdir -p build/release-$*
	git archive $* | tar -x -C build/release-$*
	$(MAKE) -C build/release-$* all

test-upgrade: setup-build setup-lab setup-test lab-images $(RELEASE:%=build/release-%/build/bin/tare)
	for release in $(RELEASE); do $(AS_ROOT) env RELEASE_TREE=build/release-$$release $(PYTEST) tests/upgrade || exit; done

test-dockerfile: setup-dockerfile
	$(AS_ROOT) tests/lab/test-dockerfile

FUZZ_SECONDS ?= 30
fuzz: setup-build setup-fuzz
	cmake -S . -B build/fuzz -DTARE_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O1 --log-level=WARNING
	cmake --build build/fuzz -j $(JOBS) --target fuzzers
	tests/fuzz/run build/fuzz $(FUZZ_SECONDS)

bench: setup-build setup-lab setup-test setup-bench setup-vm lab-images
	$(AS_ROOT) env PYTHONPATH=tests TRACE="$(TRACE)" RUNS="$(RUNS)" $(PYTHON) bench/run.py $(BENCH)

clean:
	rm -rf build
