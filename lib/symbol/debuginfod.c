/* The client is loaded at run time: it brings thirty libraries, which would slow every start. */
#include "lib/symbol/debuginfod.h"

#include <dlfcn.h>

#include "lib/base/log.h"

typedef int find_fn(void *client, const u8 *id, int size, char **ret_path);

static struct {
	void *(*begin)(void);
	void (*end)(void *client);
	find_fn *find[2];
} library;

struct error *debuginfod_enable(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	void *handle;

	if (!urls || !*urls)
		return error_new(ERROR_OTHER,
				 "debuginfod has no server to ask; set DEBUGINFOD_URLS");
	handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
	if (!handle)
		return error_new(
			ERROR_OTHER,
			"debuginfod needs its client (%s); on Debian: apt-get install libdebuginfod1",
			dlerror());
	library.begin = dlsym(handle, "debuginfod_begin");
	library.end = dlsym(handle, "debuginfod_end");
	library.find[DEBUGINFOD_EXECUTABLE] = dlsym(handle, "debuginfod_find_executable");
	library.find[DEBUGINFOD_DEBUGINFO] = dlsym(handle, "debuginfod_find_debuginfo");
	return NULL;
}

char *debuginfod_fetch(const struct build_id *id, enum debuginfod_file kind)
{
	void *client = library.begin();
	char *path = NULL;
	int fd;

	if (!client)
		return NULL;
	fd = library.find[kind](client, id->bytes, id->size, &path);
	library.end(client);
	if (fd < 0) {
		log_error(LOG_LEVEL_VERBOSE, error_system(-fd, "debuginfod has no build id %s",
							  build_id_text(id).hex));
		return NULL;
	}
	close(fd);
	return path;
}
