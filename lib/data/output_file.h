/* Where a recording goes. The previous one stays in place until the new one has begun. */
#pragma once

#include "lib/data/outline.h"

struct output_file {
	int fd;
	char *name;	 /* with its placeholders filled in */
	char *path;	 /* what the temporary file will replace */
	char *temporary; /* NULL once committed, and for pipes and devices */
};

/* This process's rank in an Open MPI, MPICH or Slurm job, or -1. */
s32 job_rank(void);

/* @pattern is "-" or a path, in which %r is the rank, %h the host, %p xperf's pid and %% a %. */
__must_check struct error *output_file_open(struct output_file *file, const char *pattern);

/* Standard output, pipes and devices are only ever appended to. */
static inline enum file_layout output_file_layout(const struct output_file *file,
						  enum file_layout wanted)
{
	return file->path ? wanted : LAYOUT_PIPE;
}

/* Gives the file its name, and the previous one that name with ".old". */
__must_check struct error *output_file_commit(struct output_file *file);

/* Reports what the file system held back until now. */
__must_check struct error *output_file_close(struct output_file *file);

/* After that, opens a new regular file that is to take the same name. */
__must_check struct error *output_file_reopen(struct output_file *file);

/* Removes a file that was not committed. */
void output_file_deinit(struct output_file *file);
