/*
 * Notices that a mapped file was truncated or overwritten. A file that only
 * grows, or whose name is given to another, is as good as before. The first
 * change counts for the whole process. Any thread may call these.
 */
#pragma once

#include "lib/base/error.h"

struct file_watch;

/* Call before @fd is mapped. It may be closed afterwards, unless @stays_open is set. */
__must_check struct error *file_watch_create(const char *name, int fd, bool stays_open,
					     struct file_watch **ret);
/* Takes a last look. Accepts NULL. */
void file_watch_destroy(struct file_watch *watch);

/* Whether some file has changed. Looks at @foremost, if given, and now and then at all others. */
bool file_watch_poll(const struct file_watch *foremost);

/* Looks at all files. The name of the first that changed, or NULL. */
const char *file_watch_changed(void);

/* Call when all that was read from the files has been let go. */
void file_watch_forget(void);

/* For a change that showed in another way. */
void file_watch_report(const char *name);
