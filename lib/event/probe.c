#include "lib/event/probe.h"

#include <errno.h>
#include <sched.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/event/kernel_calls.h"
#include "lib/event/pmu_model.h"

/* One pass over a list of events. */
struct trial {
	struct probe *probe;
	struct event_list *events;
	const struct reg_choice *hardware_regs;
	const struct reg_choice *other_regs;
	int *fds; /* of each event */
	bool tracepoint_opened;
};

long kernel_setting(const char *name, long otherwise)
{
	__cleanup_buffer struct buffer text = {};
	struct error *err = file_read(&text, "/proc/sys/kernel/%s", name);

	error_destroy(err);
	return err ? otherwise : strtol(buffer_string(&text), NULL, 10);
}

/* Came with glibc 2.32. */
__attribute__((weak)) const char *strerrorname_np(int);

static void log_attempt(const char *name, const struct event_attr *attr, int errnum)
{
	const struct perf_event_attr *perf = &attr->perf;
	const struct simd_attr *simd = &attr->simd;
	__cleanup_buffer struct buffer line = {};

	buffer_printf(&line, "type=%u config=0x%llx", perf->type, perf->config);
	if (perf->config1)
		buffer_printf(&line, " config1=0x%llx", perf->config1);
	buffer_printf(&line, " size=%u precise_ip=%u exclude_kernel=%u", event_attr_size(attr),
		      perf->precise_ip, perf->exclude_kernel);
	if (perf->sample_type & PERF_SAMPLE_REGS_INTR)
		buffer_printf(&line, " sample_regs_intr=0x%llx", perf->sample_regs_intr);
	if (perf->sample_type & PERF_SAMPLE_REGS_USER)
		buffer_printf(&line, " sample_regs_user=0x%llx", perf->sample_regs_user);
	if (simd->enabled)
		buffer_printf(
			&line,
			" sample_simd_regs_enabled=1 vec_reg_qwords=%u vec_reg_intr=0x%jx vec_reg_user=0x%jx pred_reg_qwords=%u pred_reg_intr=0x%x pred_reg_user=0x%x",
			simd->vec_qwords, (uintmax_t)simd->vec_intr, (uintmax_t)simd->vec_user,
			simd->pred_qwords, simd->pred_intr, simd->pred_user);
	if (errnum)
		log_verbose("tried %s: %s: %s (%s)", name, buffer_string(&line),
			    (strerrorname_np ? strerrorname_np(errnum) : NULL) ?: "error",
			    strerror(errnum));
	else
		log_verbose("tried %s: %s: opens", name, buffer_string(&line));
}

static int open_event(struct probe *probe, const struct event *event, int group_fd)
{
	struct event_attr attr = event->attr;
	int cpu = probe->cpu >= 0 && event->cpus.nr ? event->cpus.items[0] : probe->cpu;
	int fd;

	/* The kernel leaves a disabled member out when it checks that a group fits. */
	attr.perf.disabled = group_fd < 0;
	fd = kernel_event_open(&attr, cpu < 0 ? 0 : -1, cpu, group_fd);
	probe->errnum = fd < 0 ? errno : 0;
	log_attempt(event->name, &attr, probe->errnum);
	return fd;
}

bool probe_attr(struct probe *probe, const struct event *event)
{
	__cleanup_close int fd = open_event(probe, event, -1);

	return fd >= 0;
}

struct error *probe_init(struct probe *probe, bool whole_cpus)
{
	struct event clock = { .name = "cpu-clock", .attr.perf.type = PERF_TYPE_SOFTWARE };

	*probe = (struct probe){ .cpu = whole_cpus ? max(sched_getcpu(), 0) : -1 };
	probe->may_see_kernel = probe_attr(probe, &clock);
	clock.attr.perf.exclude_kernel = clock.attr.perf.exclude_hv = true;
	if (probe->may_see_kernel || probe_attr(probe, &clock))
		return NULL;
	return error_system(probe->errnum, "perf_event_open is refused");
}

static int open_with_regs(struct probe *probe, struct event *event, const struct reg_choice *regs,
			  int group_fd)
{
	bool is_basic = reg_choice_is_basic(regs);
	int fd = -1;

	probe->errnum = EOPNOTSUPP;
	if (!is_basic && host_event_lacks_vectors(event))
		return -1;
	if (!is_basic && host_interface_covers(REGS_SIMD, regs)) {
		host_set_attr_regs(&event->attr, regs, REGS_SIMD);
		fd = open_event(probe, event, group_fd);
	}
	if (fd < 0 && host_interface_covers(REGS_LEGACY, regs)) {
		host_set_attr_regs(&event->attr, regs, REGS_LEGACY);
		fd = open_event(probe, event, group_fd);
	}
	return fd;
}

static bool model_allows(const struct event *group, size_t count)
{
	struct error *err = pmu_model_check(group, count);

	log_error(LOG_LEVEL_VERBOSE, err);
	return !err;
}

/* Opens the last of the @count events at @group; with :P, at @precise_ip or below. */
static int open_member(struct probe *probe, struct event *group, size_t count,
		       const struct reg_choice *regs, int group_fd, int precise_ip)
{
	struct event *event = &group[count - 1];
	int fd = -1;

	do {
		if (event->max_precise)
			event->attr.perf.precise_ip = precise_ip;
		probe->errnum = EINVAL;
		if (model_allows(group, count))
			fd = open_with_regs(probe, event, regs, group_fd);
	} while (fd < 0 && event->max_precise && precise_ip--);
	return fd;
}

/* The first @nr_yielding members get at most @their_limit for :P. */
static struct event *try_group(struct trial *trial, size_t leader, size_t nr_yielding,
			       int their_limit)
{
	size_t count = event_list_group_size(trial->events, leader);
	struct event *group = &trial->events->items[leader];
	int *fds = &trial->fds[leader];

	for (size_t i = 0; i < count; i++)
		close_fd(&fds[i]);
	for (size_t i = 0; i < count; i++) {
		const struct reg_choice *regs =
			event_is_hardware(&group[i]) ? trial->hardware_regs : trial->other_regs;

		/* Closing a tracepoint waits for RCU, and a glob may name hundreds. */
		if (group[i].tracepoint && trial->tracepoint_opened && reg_choice_is_basic(regs)) {
			host_set_attr_regs(&group[i].attr, regs, REGS_LEGACY);
			continue;
		}
		fds[i] = open_member(trial->probe, group, i + 1, regs, i ? fds[0] : -1,
				     i < nr_yielding ? their_limit : MAX_PRECISE_IP);
		if (fds[i] < 0)
			return &group[i];
		trial->tracepoint_opened |= !!group[i].tracepoint;
	}
	return NULL;
}

static struct event *open_group(struct trial *trial, size_t leader)
{
	struct event *group = &trial->events->items[leader];
	struct event *failed = try_group(trial, leader, 0, 0);
	bool can_yield = false;

	/* A :P event may hold the one counter that a later member needs. */
	for (const struct event *event = group; failed && event < failed; event++)
		can_yield |= event->max_precise;
	for (int limit = MAX_PRECISE_IP; failed && can_yield && limit--;)
		failed = try_group(trial, leader, failed - group, limit);
	return failed;
}

struct event *probe_events(struct probe *probe, struct event_list *events,
			   const struct reg_choice *hardware_regs,
			   const struct reg_choice *other_regs)
{
	__cleanup_free int *fds = reallocarray(NULL, events->nr, sizeof(*fds));
	struct trial trial = { probe, events, hardware_regs, other_regs, fds, false };
	struct event *failed = NULL;

	probe->errnum = ENOMEM;
	if (!fds)
		return events->items;
	memset(fds, -1, events->nr * sizeof(*fds));
	for (size_t i = 0; !failed && i < events->nr; i += event_list_group_size(events, i))
		failed = open_group(&trial, i);
	for (size_t i = 0; i < events->nr; i++)
		close_fd(&fds[i]);
	return failed;
}

int probe_event(struct probe *probe, const struct event *event, const struct reg_choice *regs)
{
	struct event copy = *event;
	__cleanup_close int fd = open_member(probe, &copy, 1, regs, -1, MAX_PRECISE_IP);

	return fd < 0 ? -1 : (int)copy.attr.perf.precise_ip;
}

int probe_max_precise(struct probe *probe, const struct event *event, const struct reg_choice *regs)
{
	struct event copy = *event;

	copy.max_precise = true;
	return probe_event(probe, &copy, regs);
}
