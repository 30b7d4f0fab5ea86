/* What /proc says about processes and threads. One that has gone is not an error. */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/base/vector.h"

struct pid_list {
	VECTOR(pid_t);
};

/* The value after "@key:" at the start of a line of @text, up to its newline, or NULL. */
const char *proc_field(const char *text, const char *key);

/* Appends that value to @out. */
bool proc_field_copy(const char *text, const char *key, struct buffer *out);

/* That value as a number in @base, or 0. */
u64 proc_field_number(const char *text, const char *key, int base);

/* Replaces the contents of @text with /proc/@id/@file and returns it; "" if unreadable. */
const char *proc_read(struct buffer *text, pid_t id, const char *file);

/* The name of thread @tid, kept in @text; "" if it has gone. */
const char *proc_thread_name(struct buffer *text, pid_t tid);

/* A decimal field of /proc/@id/status, or 0. */
u64 proc_status_number(pid_t id, const char *key);

/* The value of @name in the environment that @pid was started with, kept in @text, or NULL. */
const char *proc_getenv(struct buffer *text, pid_t pid, const char *name);

/* Appends the threads of @pid. */
__must_check struct error *proc_list_threads(pid_t pid, struct pid_list *list);
__must_check struct error *proc_list_processes(struct pid_list *list);

/* The letter that ps shows; X if the thread has gone. */
char proc_state(pid_t tid);

/* Whether thread @id, or with @any_thread a thread of its process, has yet to exit. */
bool proc_is_alive(pid_t id, bool any_thread);

/* The vDSO of this process; empty if it has none. */
struct byte_span vdso_of_host(void);
