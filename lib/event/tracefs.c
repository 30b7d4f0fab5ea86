#include "lib/event/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/mount.h>
#include <mntent.h>
#include <sys/syscall.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/perf/format.h"

/* Found once, and kept until xperf exits. */
static char root[PATH_MAX];

static bool find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	if (!mounts)
		return false;
	while (!*root && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "tracefs"))
			snprintf(root, sizeof(root), "%s", mount->mnt_dir);
	}
	endmntent(mounts);
	return *root;
}

/* A mount that is attached nowhere: no one else sees it, and it ends with xperf. */
static bool mount_privately(void)
{
	__cleanup_close int context = syscall(__NR_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int fd;

	if (context < 0 || syscall(__NR_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return false;
	fd = syscall(__NR_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	if (fd >= 0)
		snprintf(root, sizeof(root), "/proc/self/fd/%d", fd);
	return fd >= 0;
}

static struct error *find_root(void)
{
	char events[sizeof(root) + sizeof("/events")];

	if (!*root && !find_mount() && !mount_privately())
		return error_new(
			ERROR_OTHER,
			"tracefs is not mounted; run as root, or have root mount it for your group: 'mount -t tracefs -o gid=%u,mode=750 nodev /sys/kernel/tracing'",
			getegid());
	snprintf(events, sizeof(events), "%s/events", root);
	if (eaccess(events, R_OK | X_OK))
		return error_advise(error_system(errno, "cannot read '%s'", events),
				    "tracepoints need root, or read access to tracefs");
	return NULL;
}

static struct error *match_subsystem(const char *subsystem, const char *pattern,
				     struct names *matches)
{
	__cleanup_names struct names names = {};
	__cleanup_buffer struct buffer path = {};

	TRY(names_in_directory(&names, "%s/events/%s", root, subsystem));
	vector_for_each(name, &names) {
		if (fnmatch(pattern, *name, FNM_CASEFOLD))
			continue;
		path.size = 0;
		buffer_printf(&path, "%s/events/%s/%s/id", root, subsystem, *name);
		if (!access(buffer_string(&path), F_OK))
			TRY(names_add(matches, "%s/%s", subsystem, *name));
	}
	return NULL;
}

struct error *tracefs_match(const char *subsystem, const char *name, struct names *matches)
{
	__cleanup_names struct names subsystems = {};

	TRY(find_root());
	TRY(names_in_directory(&subsystems, "%s/events", root));
	vector_for_each(each, &subsystems) {
		if (!fnmatch(subsystem, *each, FNM_CASEFOLD))
			TRY(match_subsystem(*each, name, matches));
	}
	return NULL;
}

struct error *tracefs_id(const char *tracepoint, u64 *ret)
{
	__cleanup_buffer struct buffer text = {};

	TRY(file_read(&text, "%s/events/%s/id", root, tracepoint));
	if (!text_to_u64(buffer_string(&text), ret))
		return error_new(ERROR_FORMAT, "'%s/events/%s/id' holds no number", root,
				 tracepoint);
	return NULL;
}

/* Appends a file's size as a u64, and its contents. */
static struct error *add_file(struct buffer *out, const char *dir, const char *name)
{
	__cleanup_buffer struct buffer text = {};

	TRY(file_read(&text, "%s/events/%s/%s", root, dir, name));
	buffer_add_u64(out, text.size);
	buffer_add(out, text.data, text.size);
	return NULL;
}

static struct error *add_header_file(struct buffer *out, const char *name)
{
	buffer_add(out, name, strlen(name) + 1);
	return add_file(out, ".", name);
}

/* A subsystem may repeat, so each tracepoint goes as one of its own. */
static struct error *add_format(struct buffer *out, const char *tracepoint)
{
	buffer_add(out, tracepoint, strcspn(tracepoint, "/"));
	buffer_add_char(out, '\0');
	buffer_add_u32(out, 1);
	return add_file(out, tracepoint, "format");
}

struct error *tracefs_describe(const struct event_list *events, struct buffer *out)
{
	__cleanup_buffer struct buffer strings = {};
	u32 count = 0;

	vector_for_each(event, events)
		count += !!event->tracepoint;
	if (!count)
		return NULL;

	buffer_add_string(out, TRACING_MAGIC);
	buffer_add(out, TRACING_VERSION, sizeof(TRACING_VERSION));
	buffer_add_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	buffer_add_char(out, sizeof(long));
	buffer_add_u32(out, getpagesize());
	TRY(add_header_file(out, "header_page"));
	TRY(add_header_file(out, "header_event"));
	buffer_add_u32(out, 0); /* ftrace's own formats */
	buffer_add_u32(out, count);
	vector_for_each(event, events) {
		if (event->tracepoint)
			TRY(add_format(out, event->tracepoint));
	}
	buffer_add_u32(out, 0); /* kallsyms */

	/* The strings that tracepoints refer to by address. Only root may see them. */
	log_error(LOG_LEVEL_VERBOSE, file_read(&strings, "%s/printk_formats", root));
	buffer_add_u32(out, strings.size);
	buffer_add(out, strings.data, strings.size);
	buffer_add_u64(out, 0); /* command names */
	return buffer_error(out);
}
