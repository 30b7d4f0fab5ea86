#include "lib/analysis/findings/remedy.h"

#include <fnmatch.h>

#include "arch/insn.h"

#define INSTALLED \
	"@(/usr/lib*|/lib*|/usr/?(s)bin/*|/?(s)bin/*|*/@(site|dist)-packages/*|*conda*/lib/*)"

/* Under another prefix, as conda, Spack and Nix have. */
#define INSTALLED_IF_STRIPPED "*/@(lib?(64)/lib*.so*|lib*.so.+([0-9.]))"

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

bool dso_is_installed(const struct dso *dso)
{
	return dso->kind == DSO_FILE && matches(INSTALLED, dso->path);
}

struct build build_of(const struct location *location)
{
	/* The first to match decides. rustc calls itself clang too. */
	static const struct {
		const char *pattern;
		enum toolchain toolchain;
	} makers[] = {
		{ "@(GNU AS|NASM|YASM|yasm)*", TOOLCHAIN_ASSEMBLER },
		{ "*rustc*", TOOLCHAIN_RUST },
		{ "Go cmd/*", TOOLCHAIN_GO },
		{ "GNU *", TOOLCHAIN_GCC },
		{ "*@(clang|flang|oneAPI)*", TOOLCHAIN_CLANG },
		{ "*", TOOLCHAIN_UNKNOWN },
	};
	struct build build = { .producer = location_producer(location) ?: "",
			       .dso = location->dso };
	size_t n = 0;

	while (!matches(makers[n].pattern, build.producer))
		n++;
	build.toolchain = location->dso->kind == DSO_JIT ? TOOLCHAIN_JIT : makers[n].toolchain;
	build.is_fortran = matches("*@(Fortran|flang)*", build.producer);
	build.is_installed =
		dso_is_installed(location->dso) ||
		(!*build.producer && matches(INSTALLED_IF_STRIPPED, location->dso->path));
	return build;
}

/* Whether the producer names @option, as a word or before an "=". */
static bool build_has_option(const struct build *build, const char *option)
{
	const size_t size = strlen(option);

	for (const char *at = build->producer; (at = strstr(at, option)); at += size) {
		if (at > build->producer && at[-1] == ' ' && strchr(" =", at[size]))
			return true;
	}
	return false;
}

/* What follows the last " -O", or NULL. */
static const char *optimization_of(const struct build *build)
{
	const char *level = NULL;

	for (const char *at = build->producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return level;
}

bool build_is_unoptimized(const struct build *build)
{
	const char *level = optimization_of(build);

	return level ? *level == '0' :
		       build->toolchain == TOOLCHAIN_GCC && build_lists_options(build);
}

bool build_is_wide(const struct build *build, const struct arch *arch)
{
	return matches(arch->insns->wide_builds, build->producer);
}

bool build_may_prefer_narrow(const struct build *build)
{
	return !build_lists_options(build) ||
	       matches("* -m@(prefer-+([a-z=-])128|@(arch|tune)=@(znver1|b[dt]ver))*",
		       build->producer);
}

static bool has_fast_math(const struct build *build)
{
	return build_has_option(build, "-ffast-math") || build_has_option(build, "-Ofast");
}

static void add_option(struct buffer *out, const struct build *build, const char *option)
{
	if (!build_has_option(build, option))
		buffer_printf(out, " %s", option);
}

/* -ffast-math would do for most, but also changes the floating-point mode of the whole process. */
static void add_math_options(struct buffer *out, const struct build *build, unsigned int needs)
{
	static const struct {
		const char *option;
		unsigned int needs;
	} options[] = {
		{ "-fno-math-errno", NEED_NO_ERRNO },
		{ "-fassociative-math", NEED_REORDERING },
		{ "-ffinite-math-only", NEED_NO_NANS },
		{ "-fno-signed-zeros", NEED_REORDERING | NEED_NO_NANS },
		{ "-freciprocal-math", NEED_RECIPROCAL },
		{ "-fcx-limited-range", NEED_PLAIN_COMPLEX },
		{ "-fno-trapping-math", NEED_REORDERING | NEED_NO_TRAPS | NEED_RECIPROCAL },
	};

	if (needs & NEED_VECTOR_MATH && build->toolchain == TOOLCHAIN_CLANG)
		add_option(out, build, "-fveclib=libmvec");
	if (has_fast_math(build))
		return;
	if (needs & NEED_VECTOR_MATH) {
		add_option(out, build, "-ffast-math");
		return;
	}
	if (needs & NEED_PLAIN_COMPLEX && build->toolchain == TOOLCHAIN_CLANG)
		needs = (needs & ~NEED_PLAIN_COMPLEX) | NEED_NO_NANS;
	array_for_each(known, options) {
		if (known->needs & needs)
			add_option(out, build, known->option);
	}
}

bool build_add_options(struct buffer *out, const struct build *build, const struct arch *arch,
		       unsigned int needs)
{
	const char *level = optimization_of(build) ?: "";
	const size_t before = out->size;

	if (build->toolchain == TOOLCHAIN_RUST) {
		buffer_add_string(out, " -C opt-level=3 -C target-cpu=native");
		return true;
	}
	if (needs & NEED_VECTORIZER && *level != '3' && *level != 'f')
		buffer_add_string(out, " -O3");
	if (needs & NEED_VECTORIZER && (build_has_option(build, "-fno-tree-vectorize") ||
					build_has_option(build, "-fno-vectorize")))
		add_option(out, build, "-ftree-vectorize");
	if (needs & NEED_VECTORIZER && build_has_option(build, "-fno-tree-loop-vectorize"))
		add_option(out, build, "-ftree-loop-vectorize");
	if (needs & NEED_WIDE_VECTORS && !build_is_wide(build, arch))
		add_option(out, build, arch->insns->wide_build_option);
	add_math_options(out, build, needs);
	return out->size > before;
}

void add_sentence(struct buffer *out, const char *format, ...)
{
	va_list args;

	buffer_add_string(out, out->size ? " " : "");
	va_start(args, format);
	buffer_vprintf(out, format, args);
	va_end(args);
}

void remedy_begin(struct buffer *out, const struct build *build)
{
	if (matches("_multiarray_umath.*", build->dso->name))
		add_sentence(out,
			     "From Python: numpy has its fastest loops, and BLAS, for contiguous "
			     "arrays of float32 or float64.");
	if (build->is_installed)
		add_sentence(out, "This is a packaged binary: look for a newer or tuned build, or "
				  "call it less. The rest is for its source.");
}

void remedy_help_the_vectorizer(struct buffer *out, const struct build *build)
{
	add_sentence(out,
		     "Its build options already allow that. Keep the loop's bounds in local "
		     "variables%s; %s tells what stops the compiler.",
		     build->is_fortran ? "" : " and mark its pointers restrict",
		     build->toolchain == TOOLCHAIN_CLANG ? "-Rpass-analysis=loop-vectorize" :
							   "-fopt-info-vec-missed");
}
