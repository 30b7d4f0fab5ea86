# make            build ./xperf
# make example    profile a small program
# make test       unit tests and scenarios; SANITIZE=1 runs them under ASan and UBSan
# make test-pythons  fetch the versions of Python that make test otherwise skips; needs micromamba
# make test-kernels  lanes, harm and permissions on Debian's kernels, under QEMU; SHORT=1 runs a part
# make test-packages  the packages below, each in a clean root; needs root; SHORT=1 runs a part
# make lint       clang-format, clang-tidy, shellcheck and the rules for folders
# make fuzz       each libFuzzer target, for FUZZ_SECONDS
# make bench      speed, beside perf
# make corpus     the findings on healthy real programs; ONLY=NAME runs one, REUSE=1 does not record again
# make install    the binary, manual pages and shell completion, under DESTDIR and PREFIX
# make deb, make dist, make portable   a Debian package, the source, and an archive for any Linux
#
# V=1 shows the commands in full.

VERSION := 0.1.0
PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
PKG_CONFIG ?= pkg-config

ifdef SANITIZE
O ?= build/sanitize
CFLAGS ?= -O1 -g
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
O ?= build/default
CFLAGS ?= -O2 -g
XPERF := $(if $(filter build/default,$(O)),xperf,$(O)/xperf)

# $(call show,ACTION) before a command prints a short line in its place.
ifeq ($(V),1)
show :=
else ifneq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
show := @
else
show = @printf '  %-7s %s\n' $(1) $(or $(2),$@);
endif

# The libraries that pkg-config knows. cmd/packaging/requirements.sh has all, with their versions.
MODULES := libdw libelf libzstd json-c libxxhash libtraceevent liblzma ncursesw

# The folder under arch/ of the machine that xperf will record on. See arch/host.h.
HOST_ARCH := $(patsubst %_64,%,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))
HOST_SOURCES := $(wildcard arch/$(HOST_ARCH)/host/*.c)

MODULE_CFLAGS := $(shell $(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null)
XPERF_CPPFLAGS := -I. -D_GNU_SOURCE -DXPERF_VERSION='"$(VERSION)"' -DBUILD_DIR='"$(O)"' \
		  -DHOST_ARCH=arch_$(HOST_ARCH) -DHOST_TYPES='"arch/$(HOST_ARCH)/host/types.h"' \
		  $(patsubst -I%,-isystem %,$(MODULE_CFLAGS)) $(CPPFLAGS)
WARNINGS := -Wall -Wextra -Wmissing-prototypes -Wshadow $(if $(WERROR),-Werror)
XPERF_CFLAGS := -std=gnu11 -pthread $(WARNINGS) $(SANITIZERS) $(CFLAGS)
LIBS := $(shell $(PKG_CONFIG) --libs $(MODULES) 2>/dev/null) -lZydis -ldeflate -liberty -lpfm -lm -ldl

LIB_SOURCES := $(filter-out lib/capture/agent/%,$(sort $(shell find lib -name "*.c"))) \
	       $(wildcard arch/*.c arch/*/*.c arch/*/findings/*.c arch/$(HOST_ARCH)/pmu/*.c) \
	       $(wildcard arch/$(HOST_ARCH)/calibration/*.c) $(HOST_SOURCES)
CMD_SOURCES := perf-simd.c $(wildcard cmd/*.c)
objects = $(patsubst %.c,$(O)/%.o,$(1))
link = $(call show,LINK)$(CC) $(XPERF_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

MAN_PAGES := $(patsubst Documentation/%.md,build/man/%,$(wildcard Documentation/*.[157].md))

.PHONY: all example man install clean
.DELETE_ON_ERROR:
all: $(XPERF)

$(XPERF): $(call objects,$(CMD_SOURCES)) $(O)/libxperf.a
	$(link)

$(O)/libxperf.a: $(call objects,$(LIB_SOURCES))
	$(call show,AR)$(RM) $@ && $(AR) qcs $@ $^

$(O)/%.o: %.c | $(O)/libraries-found
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(XPERF_CPPFLAGS) $(XPERF_CFLAGS) -MMD -MP -c -o $@ $<

$(O)/lib/render/page/report_html.o: $(wildcard $(addprefix lib/render/page/*.,html css js))

# The agent runs inside other programs: no sanitizers, no user's flags, no calls that it does not
# spell out, and all symbols bound before the first signal.
AGENT_SOURCES := $(wildcard lib/capture/agent/*.c) lib/capture/snapshot.c lib/capture/operand_cache.c \
		 lib/capture/stack_scan.c lib/capture/workload/path_search.c $(HOST_SOURCES) \
		 $(addprefix lib/capture/python/,memory_view.c python_lines.c python_stack.c python_state.c \
			python_string.c)
AGENT_CFLAGS := -std=gnu11 -O2 -fPIC -fvisibility=hidden -ffreestanding -fno-omit-frame-pointer \
		-U_FORTIFY_SOURCE $(WARNINGS)
ZYDIS_FILE = $(shell $(CC) $(LDFLAGS) -shared -nostdlib -lZydis -Wl,--trace -o /dev/null | grep -o '/.*libZydis.so')
AGENT_CPPFLAGS = -DDECODER_LIBRARY='"$(shell objdump -p $(ZYDIS_FILE) | awk '/SONAME/ { print $$2 }')"'
# Before glibc 2.34, these hold functions that the agent wraps, and the program may load them late.
AGENT_LIBS := -Wl,--no-as-needed -lpthread -lrt -ldl

$(O)/agent/%.o: %.c | $(O)/libraries-found
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(XPERF_CPPFLAGS) $(AGENT_CPPFLAGS) $(AGENT_CFLAGS) -MMD -MP -c -o $@ $<

$(O)/agent.so: $(patsubst %.c,$(O)/agent/%.o,$(AGENT_SOURCES))
	$(call show,LINK)$(CC) -shared -s -Wl,-z,now,-z,defs,-Bsymbolic,--gc-sections -o $@ $^ $(AGENT_LIBS)

$(O)/lib/capture/monitor/agent_server.o: $(O)/agent.so

$(O)/libraries-found:
	@CC='$(CC) $(CPPFLAGS) $(LDFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' cmd/packaging/requirements.sh
	@mkdir -p $(@D) && touch $@

man: $(MAN_PAGES)

# Code is bold, since a terminal has no other font for it; no option is hyphenated. A table
# gets a line after it, and its cells may break at a slash or a comma.
MAN_STYLE := -e 's/\\fC/\\fB/g' -e '/^\.TH/a .nr HY 0\n.nh\n.ad l' -e '/^\.TE/a .sp' \
	     -e '/^\.TS/,/^\.TE/s|[/,]|&\\:|g'

build/man/%: Documentation/%.md
	@command -v lowdown >/dev/null || \
		{ echo "the manual pages need lowdown; on Debian: apt-get install lowdown" >&2; exit 1; }
	@mkdir -p $(@D)
	$(call show,MAN)lowdown -s -Tman --out-no-smarty --parse-no-super \
		-M title=$(basename $*) -M section=$(subst .,,$(suffix $*)) \
		-M source="xperf $(VERSION)" -M volume="xperf manual" -o $@ $<
	@sed -i $(MAN_STYLE) $@

install: $(XPERF) man
	install -D -m 755 $(XPERF) "$(DESTDIR)$(PREFIX)/bin/xperf"
	install -D -m 644 cmd/completion/xperf.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/xperf"
	install -D -m 644 cmd/completion/_xperf "$(DESTDIR)$(ZSH_COMPLETIONS)/_xperf"
	for page in $(notdir $(MAN_PAGES)); do \
		install -D -m 644 build/man/$$page \
			"$(DESTDIR)$(PREFIX)/share/man/man$${page##*.}/$$page" || exit; \
	done

build/example: Documentation/example.c
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -O2 -g -march=native -o $@ $<

example: $(XPERF) build/example
	./$(XPERF) record build/example
	./$(XPERF) report --no-pager

clean:
	$(RM) -r build xperf

include cmd/packaging/Makefile.inc
include tests/Makefile.inc
-include $(shell find $(O) -name '*.d' 2>/dev/null)
