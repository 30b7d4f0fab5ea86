#include "lib/symbol/kallsyms_cache.h"

#include <fcntl.h>

#include "lib/base/hash_map.h"
#include "lib/base/user_cache.h"

/* Stands for this boot, and by the first lines of kallsyms for what this user may see of it. */
static bool make_key(u64 *ret)
{
	static const char *const sources[] = { "/proc/sys/kernel/random/boot_id",
					       "/proc/kallsyms" };

	*ret = 0;
	array_for_each(source, sources) {
		__cleanup_close int fd = open(*source, O_RDONLY | O_CLOEXEC);
		char start[1024] = {};

		if (fd < 0 || read(fd, start, sizeof(start)) <= 0)
			return false;
		*ret = hash_combine(*ret, hash_bytes(start, sizeof(start)));
	}
	return true;
}

bool kallsyms_cache_load(struct buffer *core)
{
	u64 key;

	return make_key(&key) && user_cache_load("kallsyms", key, core);
}

void kallsyms_cache_store(const struct kallsyms *live)
{
	u64 key;

	if (make_key(&key))
		user_cache_store("kallsyms", key,
				 (struct byte_span){ live->core.at, cursor_left(&live->core) });
}
