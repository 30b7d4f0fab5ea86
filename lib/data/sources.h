/* The files that make up a recording: one, those of a directory, or members of an archive. */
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
	bool are_archived;
	struct bundle *archive; /* that they are members of, until somebody takes it */
};

/* Keeps their paths, and how they ended. */
void sources_close(struct sources *sources);
void sources_deinit(struct sources *sources);

/* Adds the file at @path, the file "data" in it if it is a directory, or "-". */
__must_check struct error *sources_add_main(struct sources *sources, const char *path);

/* Copies them all, which must be seekable. */
__must_check struct error *sources_archive(const struct sources *sources,
					   struct bundle_writer *writer);

/* Adds the files data.N that lie beside the main one. */
__must_check struct error *sources_add_parts(struct sources *sources);
