# The source archive, the Debian package and the portable archive. Included by the top-level Makefile.

DIST := build/xperf-$(VERSION).tar.gz
DEB := build/xperf_$(VERSION)_amd64.deb
PORTABLE := build/xperf-$(VERSION)-linux-x86_64.tar.gz

.PHONY: dist deb portable

TAR := tar --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX
DIST_FILES := .ci .clang-format .clang-tidy .gitignore .shellcheckrc LICENSE Makefile README.md \
	      Documentation arch cmd lib perf-simd.c tests

dist:
	@mkdir -p build
	$(call show,TAR,$(DIST))$(TAR) --exclude=__pycache__ --exclude=perf.data --exclude=perf.data.old \
		--transform='s,^,xperf-$(VERSION)/,S' -czf $(DIST) $(DIST_FILES)

deb: $(XPERF) man
	@$(RM) -r build/deb
	@$(MAKE) -s install DESTDIR=build/deb/debian/tmp PREFIX=/usr \
		ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	$(call show,DEB,$(DEB))cmd/packaging/deb.sh $(VERSION) build/deb $(DEB)

# The portable xperf is one file that needs only glibc 2.28, so nothing has to tell it where its
# libraries are. It is compiled against that glibc, and Debian 12's static libraries.
SYSROOT := build/sysroot/x86_64-conda-linux-gnu/sysroot
BUNDLED := build/bundled
BUNDLED_LIBS := dw elf zstd json-c xxhash traceevent lzma ncursesw tinfo deflate iberty pfm z bz2
PORTABLE_CC := $(CC) --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64 \
	       -isystem $(BUNDLED)/usr/include -isystem $(BUNDLED)/usr/include/x86_64-linux-gnu
PORTABLE_BUILD := O=build/portable CC='$(PORTABLE_CC)' -o build/portable/libraries-found \
	CPPFLAGS=-DZYDIS_STATIC_BUILD AGENT_CPPFLAGS= AGENT_LIBS='$(BUNDLED)/libZydis.a $(AGENT_LIBS)' \
	MODULE_CFLAGS='$(addprefix -I$(BUNDLED)/usr/include/,json-c traceevent)' \
	LIBS='$(BUNDLED)/libZydis.a $(BUNDLED_LIBS:%=$(BUNDLED)/usr/lib/x86_64-linux-gnu/lib%.a) -lm -ldl'

$(SYSROOT):
	@command -v micromamba >/dev/null || \
		{ echo "make portable needs micromamba, to fetch glibc 2.28 from conda-forge" >&2; exit 1; }
	$(call show,FETCH,build/sysroot)micromamba create -q -y -c conda-forge -p "$(abspath build/sysroot)" \
		sysroot_linux-64=2.28 libgcc

$(BUNDLED)/versions: cmd/packaging/fetch_bundled.sh
	$(call show,FETCH,$(BUNDLED))$(RM) -r $(BUNDLED) && $< $(BUNDLED)

# Debian has no static Zydis. This one also goes into the agent, so it exports and calls nothing.
$(BUNDLED)/libZydis.a: $(BUNDLED)/versions | $(SYSROOT)
	$(call show,CC)$(PORTABLE_CC) -O3 -fPIC -fvisibility=hidden -ffreestanding -ffunction-sections \
		-fdata-sections -DZYAN_NO_LIBC -DZYDIS_STATIC_BUILD -I$(BUNDLED)/zydis/src -r -o $(@:.a=.o) \
		$(filter-out %/Encoder.c %/EncoderData.c,$(wildcard $(BUNDLED)/zydis/src/*.c))
	@$(AR) rcs $@ $(@:.a=.o)

PORTABLE_TREE := build/portable/$(notdir $(PORTABLE:.tar.gz=))

# xperf is always linked anew, in case that one of the libraries was replaced.
portable: $(BUNDLED)/libZydis.a man dist
	@$(RM) -r build/portable/xperf $(PORTABLE_TREE)
	@$(MAKE) --no-print-directory $(PORTABLE_BUILD) build/portable/xperf
	@$(MAKE) -s $(PORTABLE_BUILD) install PREFIX=$(PORTABLE_TREE)
	@strip --strip-debug $(PORTABLE_TREE)/bin/xperf
	@cp -r LICENSE $(BUNDLED)/licenses $(DIST) $(PORTABLE_TREE)
	@cat cmd/packaging/portable.txt $(BUNDLED)/versions >$(PORTABLE_TREE)/README
	$(call show,TAR,$(PORTABLE))$(TAR) -C build/portable -czf $(PORTABLE) $(notdir $(PORTABLE_TREE))
