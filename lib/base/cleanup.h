/* Release at the end of a scope, so that early returns are safe. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define __cleanup(function) __attribute__((cleanup(function)))
#define __cleanup_free __cleanup(free_pointee)
#define __cleanup_close __cleanup(close_fd)
#define __cleanup_fclose __cleanup(close_stream)
#define __cleanup_closedir __cleanup(close_dir)

/* Defines destroy_p(), for `__cleanup(destroy_p) type *object`. @destroy accepts NULL. */
#define DEFINE_CLEANUP(type, destroy)                 \
	static inline void destroy##_p(type **object) \
	{                                             \
		destroy(*object);                     \
	}

/* Hands ownership on: yields @pointer and leaves nothing for the cleanup. */
#define take(pointer)                               \
	({                                          \
		typeof(pointer) taken_ = (pointer); \
		(pointer) = NULL;                   \
		taken_;                             \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(take_fd(fd));
}

static inline void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

static inline void close_dir(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}
