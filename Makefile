# Shortcuts around CMake. Everything is built under build/.
#   make          the library and the command, in build/native/{lib,bin}
#   make demo     counts an example, from outside and from within
#   make test     natively, under the sanitizers, and in the PMU test bed
#   make test-gpu on a real NVIDIA GPU; needs only CMake and nvcc
#   make lint     clang-format, clang-tidy and shellcheck
#   make fuzz     a short seeded pass over each reader; FUZZ=-max_total_time=600 for more
#   make bench    what each call and a conversion cost, beside PAPI and FxT

JOBS ?= $(shell nproc)
WERROR ?= OFF
FUZZ ?= -seed=1 -runs=20000
CONFIGURE = cmake >/dev/null -S . -B build/$@ -DTALLY_WERROR=$(WERROR) -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF
BUILD = cmake --build build/$@ --parallel $(JOBS) -- --no-print-directory -s
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS)

# The sanitizers of gcc 12 and 13 cannot cope with the address randomisation of newer kernels.
FIXED_LAYOUT = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: native asan tsan arm64 fuzz demo test test-host test-bed test-gpu lint bench clean
.NOTPARALLEL:

native:
	$(CONFIGURE)
	$(BUILD)

asan:
	$(CONFIGURE) -DTALLY_SANITIZE=address,undefined
	$(BUILD)

tsan:
	$(CONFIGURE) -DTALLY_SANITIZE=thread
	$(BUILD)

arm64:
	$(CONFIGURE) -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64-linux-gnu.cmake --no-warn-unused-cli \
		-DCMAKE_SYSROOT="$$(tests/pmu-vm --with libcmocka-dev --sysroot)"
	$(BUILD)

fuzz:
	$(CONFIGURE) -DCMAKE_C_COMPILER=clang -DTALLY_SANITIZE=fuzzer-no-link,address,undefined
	$(BUILD) fuzz_convert fuzz_report make_trace
	cd build/fuzz && BIN="$$PWD/bin" $(FIXED_LAYOUT) ../../tests/trace/fuzz.sh -verbosity=0 $(FUZZ)
	cd build/fuzz && BIN="$$PWD/bin" $(FIXED_LAYOUT) ../../tests/record/fuzz.sh -verbosity=0 $(FUZZ)

demo:
	@scripts/install-packages build
	@$(MAKE) -s native >/dev/null
	build/native/bin/example_count
	build/native/bin/example_count_papi
	build/native/bin/tally stat -- build/native/bin/example_count

test:
	@scripts/install-packages build test
	@$(MAKE) --no-print-directory test-host fuzz
	@if tests/pmu-vm --check; then $(MAKE) --no-print-directory test-bed; else test -z "$$CI"; fi

test-host: native asan tsan
	cd build/native && $(CTEST)
	cd build/asan && $(FIXED_LAYOUT) $(CTEST)
	cd build/tsan && $(FIXED_LAYOUT) $(CTEST)

test-bed: arm64
	cd build/arm64 && $(CTEST)

test-gpu:
	$(CONFIGURE) -DBUILD_TESTING=OFF
	$(BUILD) tally_command cuda-hook
	tests/gpu/on_device.sh build/$@ || [ $$? = 77 ]

lint:
	@scripts/install-packages build test lint
	@$(MAKE) -s native
	scripts/lint build/native

bench:
	@scripts/install-packages build test bench
	@$(MAKE) -s native arm64
	bench/run build/native build/arm64

clean:
	rm -rf build
