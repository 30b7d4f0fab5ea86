/* The files that make up a recording: one, or those of a directory. */
#pragma once

#include "lib/base/file_watch.h"
#include "lib/data/stream.h"

struct source {
	char *path;
	struct stream stream;
	struct file_watch *watch; /* NULL for a pipe */
	u64 time;		  /* the latest seen in it */
};

struct sources {
	VECTOR(struct source);
};

/* Keeps their paths, and how they ended. */
void sources_close(struct sources *sources);
void sources_deinit(struct sources *sources);

/* Adds the file at @path, the file "data" in it if it is a directory, or "-". */
__must_check struct error *sources_add_main(struct sources *sources, const char *path);

/* Adds the files data.N that lie beside the main one. */
__must_check struct error *sources_add_parts(struct sources *sources);
