/*
 * What the agent and the monitor say to each other. The agent connects for each
 * request, so the workload never holds a descriptor of xperf's.
 */
#pragma once

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/capture/short_life.h"
#include "lib/capture/snapshot.h"

/*
 * A program gets the agent through two entries at the end of its environment,
 * which the agent takes out again: a second LD_PRELOAD, which the dynamic linker
 * prefers to the program's own, and this one, with the monitor's address.
 */
#define AGENT_VARIABLE "XPERF_AGENT"
#define PRELOAD_VARIABLE "LD_PRELOAD"

/* Tells xperf's SIGTRAPs from the program's own. */
#define AGENT_SIGNAL_COOKIE UINT64_C(0x7870657266a9e271)

enum {
	AGENT_ADDRESS_SIZE = 32,
	AGENT_PATH_SIZE = 40,
};

enum agent_request_kind {
	AGENT_STARTED,	      /* the handler is in place, in a new program */
	AGENT_WILL_CLONE,     /* for the first time, a thread */
	AGENT_WILL_FORK,      /* for the first time */
	AGENT_FORKED,	      /* from the other */
	AGENT_THREAD_STARTED, /* by the other, in a process whose threads die young */
	AGENT_WILL_EXEC,
	AGENT_EXEC_FAILED,
	AGENT_WILL_SPAWN,
	AGENT_WILL_RUN_SHELL, /* through a function that takes no environment */
	AGENT_SPAWN_FAILED,
	AGENT_MAY_SPAWN,
	AGENT_LEAVES,	    /* further signals could harm this process */
	AGENT_CHILD_LEAVES, /* the same for one that was forked behind the agent's back */
	AGENT_WILL_DEBUG,   /* the other, which may be this process */
	AGENT_EXITS,
	AGENT_MAY_HAVE_PYTHON, /* by now */
};

struct agent_request {
	u32 kind;
	s32 tid;
	s32 other;	 /* a thread or process */
	u32 was_granted; /* with a failure: the preload that it had been promised */
	s32 program_fd;	 /* the agent's descriptor of what it will run, or -1 */
	s32 ptracer;	 /* the program's own PR_SET_PTRACER, or 0 */
};

/* What a program's environment needs in order to load the agent. */
struct agent_preload {
	char address[AGENT_ADDRESS_SIZE];
	char library[AGENT_PATH_SIZE];
	char first[NAME_MAX + 1]; /* a library that insists on being loaded first, or "" */
};

struct agent_settings {
	s32 monitor; /* its pid */
	char pool_path[AGENT_PATH_SIZE];
	u32 nr_slots;
	u32 slot_size;
	struct snapshot_shape shape;
	struct host_layout layout;
	u32 traps;
	u32 forced_fp_mode;
	u64 timer_period; /* 0: perf events do the signalling */
};

struct agent_reply {
	bool granted; /* to sample, or to preload */
	s32 ptracer;  /* what the previous program of this process had set */
	struct agent_settings settings;
	struct agent_preload preload;
	struct python_runtime python;
};

/* An abstract name, which leaves nothing behind in the file system. */
static inline socklen_t agent_socket_address(const char *address, struct sockaddr_un *ret)
{
	*ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return stpcpy(ret->sun_path + 1, address) - (char *)ret;
}

/* @own is the program's LD_PRELOAD, or NULL. */
static inline size_t agent_entries_size(const char *own)
{
	return sizeof(PRELOAD_VARIABLE "=::" AGENT_VARIABLE "=") + sizeof(struct agent_preload) +
	       strlen(own ?: "");
}

/* Writes the two entries, each with its NUL, and returns their end. */
static inline char *agent_entries_write(const struct agent_preload *preload, const char *own,
					char *out)
{
	out = stpcpy(out, PRELOAD_VARIABLE "=");
	if (*preload->first)
		out = stpcpy(stpcpy(out, preload->first), ":");
	if (own && *own)
		out = stpcpy(stpcpy(out, own), ":");
	out = stpcpy(out, preload->library) + 1;
	return stpcpy(stpcpy(out, AGENT_VARIABLE "="), preload->address) + 1;
}
