#include "lib/symbol/name_advice.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>

#include "lib/base/file.h"

#define PACKAGE_LISTS "/var/lib/dpkg/info"

const char *jit_naming_option(const struct dso *file)
{
	static const struct {
		const char *file;
		const char *option;
	} compilers[] = {
		{ "libdnnl*", "ONEDNN_JIT_PROFILE=2 in the environment" },
		{ "libmkldnn*", "ONEDNN_JIT_PROFILE=2 in the environment" },
		{ "libtorch_cpu*", "ONEDNN_JIT_PROFILE=2 in the environment" },
		{ "libtensorflow*", "ONEDNN_JIT_PROFILE=2 in the environment" },
		{ "libjvm.so", "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit" },
		{ "libnode.so*", "node --perf-basic-prof" },
		{ "node", "node --perf-basic-prof" },
		{ "nodejs", "node --perf-basic-prof" },
	};

	array_for_each(compiler, compilers) {
		if (!fnmatch(compiler->file, file->name, 0))
			return compiler->option;
	}
	return NULL;
}

/* By Debian's policy, libfoo.so.1.2 is in libfoo1 and libx264.so.164 in libx264-164. */
static void guess_package(const char *file, char ret[NAME_MAX])
{
	const char *suffix = strstr(file, ".so."), *version = suffix ? suffix + strlen(".so.") : "";
	int length = suffix ? suffix - file : (int)strlen(file);

	snprintf(ret, NAME_MAX, "%.*s%s%.*s", length, file,
		 suffix > file && isdigit((u8)suffix[-1]) ? "-" : "", (int)strcspn(version, "."),
		 version);
	for (char *at = ret; *at; at++)
		*at = *at == '_' ? '-' : tolower((u8)*at);
}

/* dpkg may list a file of /usr/lib under /lib. */
static bool has_file(const char *package, const char *path)
{
	static const char *const architectures[] = { "", ":amd64", ":i386" };
	__cleanup_buffer struct buffer files = {}, line_end = {};

	array_for_each(architecture, architectures)
		error_destroy(
			file_read(&files, PACKAGE_LISTS "/%s%s.list", package, *architecture));
	buffer_printf(&line_end, "%s\n", strncmp(path, "/usr/", 5) ? path : path + strlen("/usr"));
	return strstr(buffer_string(&files), buffer_string(&line_end));
}

void name_advice_add(struct buffer *out, const struct dso *dso)
{
	bool is_packaged = !fnmatch("?(/usr)/@(lib|bin/|sbin/)*", dso->path, FNM_EXTMATCH);
	char package[NAME_MAX];

	guess_package(dso->name, package);
	if (dso->kind == DSO_JIT && dso->naming_option)
		buffer_printf(out, "record with %s", dso->naming_option);
	else if (dso->kind == DSO_JIT)
		buffer_add_string(out, "have its compiler write a perf map or a jitdump");
	else if (!is_packaged)
		buffer_add_string(
			out, "do not strip it, install its -dbgsym package, or use --debuginfod");
	else if (!has_file(package, dso->path))
		buffer_add_string(out, "install its -dbgsym package, or use --debuginfod");
	else
		buffer_printf(out, "install %s-%s, or use --debuginfod", package,
			      strcmp(package, "libc6") ? "dbgsym" : "dbg");
}
