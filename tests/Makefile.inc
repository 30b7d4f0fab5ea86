# Tests, lint and benchmarks. Included by the top-level Makefile.

# tests/unit/NAME_test.c is a cmocka program; the other files there are shared by all of them.
UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
UNIT_HELPERS := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNITS := $(patsubst %.c,$(O)/%,$(UNIT_SOURCES))
WORKLOADS := $(patsubst tests/%.c,build/%,$(wildcard tests/workloads/*.c)) \
	     $(patsubst %,build/workloads/%-static,lockstep undisturbed process_habits family_habits waits \
		yama_habits)
CONTAIN := build/harness/contain

C_FILES = $(shell find perf-simd.c Documentation arch cmd lib tests -name '*.[ch]')
SCRIPTS = .ci/run tests/run tests/fuzz/run \
	  $(shell find cmd tests -name '*.bats' -o -name '*.bash' -o -name '*.sh')

.PHONY: test test-pythons test-peers test-kernels test-packages test-programs lint format bench corpus fuzz fuzzers

$(UNITS): $(O)/%: $(O)/%.o $(call objects,$(UNIT_HELPERS)) $(O)/libxperf.a
	$(link) $(shell $(PKG_CONFIG) --libs cmocka)

# xperf on an imitated kernel: tests/double defines all that lib/event/kernel_calls.c would.
$(O)/xperf-double: $(call objects,$(CMD_SOURCES) $(wildcard tests/double/*.c)) $(O)/libxperf.a
	$(link)

$(O)/python-layout: $(O)/tests/python/found_layout.o $(O)/libxperf.a
	$(link)

# Workloads are what users would profile, so they never get the sanitizers.
build_workload = $(call show,CC)$(CC) -D_GNU_SOURCE -O2 -g -pthread $(WARNINGS) -o $@ $< -lm
WORKLOAD_HEADERS := $(wildcard tests/workloads/*.h)

build/workloads/%: tests/workloads/%.c $(WORKLOAD_HEADERS)
	@mkdir -p $(@D)
	$(build_workload)

build/workloads/%-static: tests/workloads/%.c $(WORKLOAD_HEADERS)
	@mkdir -p $(@D)
	$(build_workload) -static

$(CONTAIN): tests/harness/contain.c
	@mkdir -p $(@D)
	$(build_workload)

test-programs: $(XPERF) $(O)/xperf-double $(O)/python-layout $(UNITS) $(WORKLOADS) $(CONTAIN)

test: test-programs
	@XPERF="$(abspath $(XPERF))" BUILD="$(abspath $(O))" tests/run $(UNITS) tests/scenarios/*.bats

# The interpreters that tests/scenarios/python*.bats take from conda-forge; t is free-threaded.
PYTHONS := 3.8 3.9 3.10 3.12 3.13 3.13t 3.14 3.14t
python_packages = $(if $(filter science,$(1)),python=3.12 numpy scipy pandas python-duckdb py-spy, \
		  python=$(1:t=) $(if $(filter %t,$(1)),python-freethreading))

build/pythons/%/bin/python3:
	$(call show,FETCH,build/pythons/$*)micromamba create -q -y -c conda-forge \
		-p "$(abspath build/pythons/$*)" $(call python_packages,$*)

test-pythons: $(patsubst %,build/pythons/%/bin/python3,$(PYTHONS) science)

# Other readers of perf.data, for tests/scenarios/convert.bats and the benchmarks.
build/peers/perf:
	$(call show,FETCH)tests/harness/unpack_debian.sh bookworm-backports linux-perf $@.d
	@ln -sf perf.d/usr/bin/perf $@

build/peers/hotspot-perfparser:
	$(call show,FETCH)tests/harness/unpack_debian.sh bookworm hotspot $@.d
	@ln -sf $(@F).d/usr/lib/x86_64-linux-gnu/libexec/$(@F) $@

build/peers/samply:
	$(call show,FETCH)micromamba create -q -y -c conda-forge -p "$(abspath $@.d)" samply=0.13
	@ln -sf samply.d/bin/samply $@

test-peers: $(addprefix build/peers/,perf hotspot-perfparser samply)

# Debian's kernels under QEMU. `make test-kernels KERNELS=6.1 ONLY='lanes user:p2:s1'` runs one test.
KERNELS ?= 5.10 6.1 6.12
SUITE_5.10 := bullseye
SUITE_6.1 := bookworm
SUITE_6.12 := trixie

build/kernels/%:
	$(call show,FETCH)tests/kernels/fetch.sh \
		$(or $(SUITE_$*),$(error no Debian suite is known for Linux $*)) $@

# boot.sh gives each guest its time limit.
test-kernels: $(XPERF) $(WORKLOADS) $(CONTAIN) $(KERNELS:%=build/kernels/%)
	@XPERF="$(abspath $(XPERF))" KERNELS="$(KERNELS)" TEST_SECONDS=0 tests/run tests/kernels/boot.sh

# The programs that are profiled in the clean roots must run on glibc 2.28 too.
OLD_WORKLOADS := $(addprefix build/portable/workloads/,ailments family_habits lockstep process_habits \
		   refuse signal_habits versioned_calls)

build/portable/workloads/%: tests/workloads/%.c $(WORKLOAD_HEADERS) $(BUNDLED)/versions | $(SYSROOT)
	@mkdir -p $(@D)
	$(call show,CC)$(PORTABLE_CC) -D_GNU_SOURCE -O2 -g -pthread $(WARNINGS) -o $@ $< -lm -ldl -lrt

test-packages: deb dist portable $(OLD_WORKLOADS) $(CONTAIN) build/kernels/5.10
	@DEB=$(DEB) DIST=$(DIST) PORTABLE=$(PORTABLE) SYSROOT=$(SYSROOT) TEST_SECONDS=1800 \
		tests/run tests/packaging/*.bats

# tests/fuzz/NAME_fuzz.c is a libFuzzer target. `make fuzz FUZZ=jit FUZZ_SECONDS=60` runs one.
FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 1200
FUZZERS := $(FUZZ:%=build/fuzz/tests/fuzz/%_fuzz)

$(FUZZERS): %: %.o build/fuzz/libxperf.a
	$(link) -fsanitize=fuzzer

build/fuzz/tests/fuzz/events_fuzz: LDFLAGS += -Wl,--wrap=catalog_unknown_event

fuzzers:
	@$(MAKE) --no-print-directory SANITIZE=1 O=build/fuzz CC=clang \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZERS)

fuzz: $(FUZZ:%=fuzz/%)

fuzz/%: $(XPERF) fuzzers
	@XPERF="$(abspath $(XPERF))" tests/fuzz/run build/fuzz/tests/fuzz/$*_fuzz $(FUZZ_SECONDS)

lint: $(patsubst %,tidy/%,$(filter %.c,$(C_FILES)))
	$(call show,LINT,format)clang-format --dry-run -Werror $(C_FILES)
	$(call show,LINT,structure)tests/lint/structure.py
	$(call show,LINT,scripts)shellcheck -x $(SCRIPTS)

tidy/tests/python/%: XPERF_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags python3))

tidy/%:
	$(call show,TIDY,$*)clang-tidy --quiet $* -- $(XPERF_CPPFLAGS) $(AGENT_CPPFLAGS) -std=gnu11

format:
	@clang-format -i $(C_FILES)

bench: $(XPERF) $(WORKLOADS)
	@for script in tests/bench/*.sh; do XPERF="$(abspath $(XPERF))" $$script || exit; done

# `make corpus ONLY='x264 dav1d' REUSE=1` reads two recordings of the last run again.
corpus: $(XPERF)
	@XPERF="$(abspath $(XPERF))" tests/corpus/run.sh $(ONLY)
