#include "cmd/format_options.h"

#include <zstd.h>

#include "lib/base/text.h"

struct error *option_set_compression(const struct option_spec *option, const char *arg)
{
	u64 level = DEFAULT_COMPRESSION_LEVEL;

	if (arg && (!text_to_u64(arg, &level) || level > (u64)ZSTD_maxCLevel()))
		return error_new(ERROR_USAGE, "unknown compression level '%s'; use 0 to %d", arg,
				 ZSTD_maxCLevel());
	*(int *)option->value = level;
	return NULL;
}

struct error *option_set_layout(const struct option_spec *option, const char *arg)
{
	bool is_pipe = !strcasecmp(arg, "pipe");

	if (!is_pipe && strcasecmp(arg, "file"))
		return error_new(ERROR_USAGE, "unknown layout '%s'; use file or pipe", arg);
	*(enum file_layout *)option->value = is_pipe ? LAYOUT_PIPE : LAYOUT_FILE;
	return NULL;
}
