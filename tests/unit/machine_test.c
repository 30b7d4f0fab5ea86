/* The machine and the resolver, fed with records that describe this very program. */
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "arch/arch.h"
#include "arch/x86/registers.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/perf/build_id.h"
#include "lib/symbol/resolver.h"
#include "tests/unit/unit.h"

#define KERNEL_TEXT UINT64_C(0xffffffff9a000000)
#define NOINLINE __attribute__((noinline))

enum {
	PID = 0x7fff0000, /* above any real one */
	DUMP_SIZE = 32768,
};

static struct symbol_store *store;
static struct machine *machine;
static struct resolver *resolver;
static struct buffer warnings;
static char self[PATH_MAX];

static void keep_warning(enum log_level level, const char *message)
{
	if (level == LOG_LEVEL_WARNING)
		buffer_printf(&warnings, "%s\n", message);
}

static int stop(void **state __maybe_unused)
{
	resolver_destroy(take(resolver));
	machine_destroy(take(machine));
	symbol_store_destroy(take(store));
	buffer_deinit(&warnings);
	return 0;
}

static void start_machine(const char *release)
{
	resolver_destroy(take(resolver));
	if (machine)
		assert_ok(machine_finish(machine));
	machine_destroy(take(machine));
	assert_ok(machine_create(store, &arch_host, release, &machine));
	assert_ok(resolver_create(machine, &resolver));
}

static void start(struct symbol_options options)
{
	stop(NULL);
	options.buildid_dir = "/nonexistent";
	assert_ok(symbol_store_create(&options, &store));
	start_machine(NULL);
}

static void assert_warned(const char *text)
{
	resolver_destroy(take(resolver));
	assert_ok(machine_conclude(machine));
	if (!strstr(buffer_string(&warnings), text))
		fail_msg("'%s' does not say '%s'", warnings.data, text);
}

static const struct record_header *record_of(u32 type, u16 misc, const void *fields, size_t size,
					     const char *text)
{
	static char bytes[2 * PATH_MAX];
	struct record_header header = { type, misc, sizeof(header) + size + strlen(text) + 1 };

	stpcpy(mempcpy(mempcpy(bytes, &header, sizeof(header)), fields, size), text);
	return (const struct record_header *)bytes;
}

static void apply(u32 type, u16 misc, const void *fields, size_t size, const char *text)
{
	assert_ok(machine_apply(machine, record_of(type, misc, fields, size, text), 0));
}

static void map_inode(u64 address, u64 size, u64 offset, const char *path, dev_t device, u64 inode)
{
	u64 fields[] = { PID,	address, size, offset, (u64)minor(device) << 32 | major(device),
			 inode, 0,	 5 };

	apply(PERF_RECORD_MMAP2, address >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	      fields, sizeof(fields), path);
}

static void map(u64 address, u64 size, u64 offset, const char *path)
{
	map_inode(address, size, offset, path, 0, 0);
}

static void add_build_id(const char *path, struct build_id id)
{
	struct {
		s32 pid;
		u8 bytes[BUILD_ID_MAX];
		u32 size;
	} fields = { .pid = -1, .size = id.size };

	memcpy(fields.bytes, id.bytes, id.size);
	assert_ok(machine_add_build_id(machine, record_of(RECORD_BUILD_ID, BUILD_ID_HAS_SIZE,
							  &fields, sizeof(fields), path)));
}

/* @program_path stands for this program's own. */
static int map_object(struct dl_phdr_info *info, size_t size __maybe_unused, void *program_path)
{
	for (const Elf64_Phdr *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			map(info->dlpi_addr + segment->p_vaddr, segment->p_filesz,
			    segment->p_offset, *info->dlpi_name ? info->dlpi_name : program_path);
	return 0;
}

static void map_self(const char *path)
{
	dl_iterate_phdr(map_object, (void *)path);
}

static const struct thread_view *view_of(s32 pid, s32 tid)
{
	const struct thread_view *view;

	assert_ok(machine_view(machine, pid, tid, &view));
	return view;
}

static const struct location *locate(u64 address)
{
	return resolver_locate_address(resolver, view_of(PID, PID), address, 0);
}

static const char *name_of(const struct location *location)
{
	return location_symbol(location) ? location_symbol(location)->name : "[unknown]";
}

static void write_temporary(char path[], const void *bytes, size_t size)
{
	__cleanup_close int fd = mkstemp(path);

	assert_int_equal(file_write_all(fd, bytes, size), 0);
}

TEST(a_view_keeps_the_name_and_maps_of_its_moment)
{
	const struct thread_view *before;

	start((struct symbol_options){});
	assert_string_equal(view_of(7, 8)->comm, ":8");
	assert_string_equal(view_of(0, 0)->comm, "swapper");
	apply(PERF_RECORD_COMM, 0, (u32[]){ PID, PID }, 8, "first");
	map(0x1000, 0x1000, 0, "/no/a.so");
	before = view_of(PID, PID);
	assert_ptr_equal(view_of(PID, PID), before);

	apply(PERF_RECORD_COMM, 0, (u32[]){ PID, PID }, 8, "two\nlines");
	map(0x1000, 0x800, 0, "/no/b.so");
	assert_string_equal(before->comm, "first");
	assert_string_equal(resolver_locate_address(resolver, before, 0x1010, 0)->dso->name,
			    "a.so");
	assert_string_equal(view_of(PID, PID)->comm, "two\\x0alines");
	assert_string_equal(locate(0x1010)->dso->name, "b.so");
	assert_int_equal(locate(0x1810)->offset, 0x810);
	assert_string_equal(view_of(PID, PID)->newest_map->previous->dso->name, "a.so");
	assert_warned("cannot find '/no/a.so'");
}

TEST(threads_share_maps_and_children_copy_them)
{
	start((struct symbol_options){});
	apply(PERF_RECORD_COMM, 0, (u32[]){ PID, PID }, 8, "parent");
	map(0x1000, 0x1000, 0, "/no/a.so");
	apply(PERF_RECORD_FORK, 0, (u32[]){ PID, PID, 5, PID }, 16, "");
	apply(PERF_RECORD_FORK, 0, (u32[]){ 6, PID, 6, PID }, 16, "");
	map(0x1000, 0x1000, 0, "/no/b.so");
	assert_string_equal(view_of(6, 6)->comm, "parent");
	assert_string_equal(
		resolver_locate_address(resolver, view_of(PID, 5), 0x1000, 0)->dso->name, "b.so");
	assert_string_equal(resolver_locate_address(resolver, view_of(6, 6), 0x1000, 0)->dso->name,
			    "a.so");
}

TEST(a_record_that_is_cut_short_is_refused)
{
	static const u32 types[] = { PERF_RECORD_MMAP, PERF_RECORD_MMAP2, PERF_RECORD_COMM,
				     PERF_RECORD_FORK, PERF_RECORD_KSYMBOL };

	start((struct symbol_options){});
	array_for_each(type, types)
		assert_error(machine_apply(machine, record_of(*type, 0, "1234", 4, ""), 0),
			     "cut short");
}

TEST(a_location_has_its_symbol_line_and_code)
{
	const struct location *location;
	u64 from, to;
	struct code code;

	start((struct symbol_options){});
	map_self(self);
	location = locate((uintptr_t)map_object);
	assert_string_equal(name_of(location), "map_object");
	assert_string_equal(location_line(location)->name, "machine_test.c");
	assert_ptr_equal(location_at(location, location->address + 1),
			 locate((uintptr_t)map_object + 1));
	assert_true(location_function_range(location, &from, &to));
	assert_int_equal(from, location->address);
	code = location_code(location);
	assert_memory_equal(code.bytes.data + (from - code.address), map_object, to - from);
}

TEST(each_version_of_a_path_is_checked_by_its_own_build_id)
{
	__cleanup_close int fd = open(self, O_RDONLY);
	const struct location *old;

	start((struct symbol_options){});
	map_self(self);
	add_build_id(self, build_id_of_bytes("another", 7));
	old = locate((uintptr_t)map_object);
	add_build_id(self, build_id_of_file(fd));
	map_self(self);
	assert_string_equal(name_of(locate((uintptr_t)map_object)), "map_object");
	assert_null(location_symbol(old));
	assert_int_equal(location_code(old).bytes.size, 0);
	assert_warned("build id mismatch");
}

TEST(recordings_share_a_binary_only_if_it_is_the_same_file)
{
	__cleanup_close int fd = open(self, O_RDONLY);
	const struct location *first;

	start((struct symbol_options){});
	add_build_id(self, build_id_of_file(fd));
	map_self(self);
	first = locate((uintptr_t)map_object);

	start_machine(NULL);
	add_build_id(self, build_id_of_bytes("another", 7));
	map_self(self);
	assert_null(location_symbol(locate((uintptr_t)map_object)));

	start_machine(NULL);
	map_self(self);
	assert_ptr_not_equal(locate((uintptr_t)map_object), first);

	start_machine(NULL);
	add_build_id(self, build_id_of_file(fd));
	map_self(self);
	assert_ptr_equal(locate((uintptr_t)map_object), first);
}

TEST(without_a_build_id_or_a_stamp_the_inode_decides)
{
	struct utsname host;
	struct stat status;
	u64 offset;

	start((struct symbol_options){});
	assert_int_equal(uname(&host) | stat(self, &status), 0);
	start_machine(host.release);
	map_self(self);
	offset = locate((uintptr_t)map_object)->offset;

	start((struct symbol_options){});
	start_machine(host.release);
	map_inode(0x1000, 1, offset, self, status.st_dev, status.st_ino);
	map_inode(0x2000, 1, offset, self, status.st_dev, status.st_ino + 1);
	assert_string_equal(name_of(locate(0x1000)), "map_object");
	assert_string_equal(name_of(locate(0x2000)), "[unknown]");
	assert_warned("inode mismatch");
}

TEST(kernel_symbols_follow_the_relocation)
{
	static const char text[] =
		"ffffffff81000000 T _text\nffffffff81000100 T schedule\n"
		"ffffffff81000200 T _etext\nffffffffc0000010 t pcm_write\t[snd_pcm]\n";
	char path[] = "/tmp/xperf-test-XXXXXX";

	write_temporary(path, text, strlen(text));
	start((struct symbol_options){ .kallsyms = path });
	map(KERNEL_TEXT, 0x1000, KERNEL_TEXT, "[kernel.kallsyms]_text");
	map(0xffffffffc0000000, 0x1000, 0, "/lib/modules/6.1/snd-pcm.ko.xz");
	apply(PERF_RECORD_KSYMBOL, 0, (u64[]){ 0xffffffffc0100000, 0x40 }, 16, "bpf_prog_1");
	machine_expect_kernel_samples(machine);
	assert_string_equal(name_of(locate(KERNEL_TEXT + 0x1ff)), "schedule");
	assert_int_equal(location_symbol(locate(KERNEL_TEXT + 0x1ff))->start, KERNEL_TEXT + 0x100);
	assert_string_equal(name_of(locate(0xffffffffc0000020)), "pcm_write");
	assert_string_equal(locate(0xffffffffc0000020)->dso->name, "[snd_pcm]");
	assert_string_equal(name_of(locate(0xffffffffc0100020)), "bpf_prog_1");
	unlink(path);
}

TEST(another_kernel_is_not_named_from_this_one)
{
	start((struct symbol_options){});
	add_build_id("[kernel.kallsyms]", build_id_of_bytes("another", 7));
	map(KERNEL_TEXT, 0x1000000, KERNEL_TEXT, "[kernel.kallsyms]_text");
	assert_null(location_symbol(locate(KERNEL_TEXT + 0x1000)));
	assert_warned("another kernel");
}

static struct {
	u64 regs[X86_R16];
	u8 stack[DUMP_SIZE];
	size_t size;
	const u8 *top;
} taken;

/* Does what the kernel does for a sample. The stack has ASan's red zones in it. */
static NOINLINE __attribute__((no_sanitize("address"))) void take_sample(int signal __maybe_unused)
{
	const volatile u8 *sp;

	asm volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3"
		     : "=a"(taken.regs[X86_IP]), "=d"(sp), "=m"(taken.regs[X86_BP]),
		       "=m"(taken.regs[X86_BX]));
	taken.regs[X86_SP] = (uintptr_t)sp;
	for (taken.size = 0; taken.size < DUMP_SIZE && sp < taken.top; taken.size++)
		taken.stack[taken.size] = *sp++;
}

static NOINLINE void raise_signal(void)
{
	/* Its rule is an expression, as the stack is realigned around an array of unknown size. */
	volatile char aligned[64] __attribute__((aligned(64))), unknown[1 + !taken.top];

	aligned[0] = unknown[0] = 0;
	signal(SIGUSR1, take_sample);
	raise(SIGUSR1);
	unknown[0] = aligned[0];
}

static struct stack unwind_taken(size_t dump_size)
{
	const struct event_attr attr = { .perf.sample_type = PERF_SAMPLE_STACK_USER };
	const struct sample sample = {
		.misc = PERF_RECORD_MISC_USER,
		.ip = taken.regs[X86_IP],
		.user_regs = { .abi = PERF_SAMPLE_REGS_ABI_64,
			       .mask = low_bits(X86_R16),
			       .values = taken.regs },
		.user_stack = { taken.stack, dump_size },
	};

	return resolver_stack(resolver, view_of(PID, PID), &attr, &sample);
}

static bool has_frame(struct stack stack, const char *name)
{
	for (size_t i = 0; i < stack.nr; i++)
		if (!strcmp(name_of(stack.frames[i].location), name))
			return true;
	return false;
}

TEST(unwinding_passes_a_signal_frame_and_marks_a_short_dump)
{
	struct stack stack;

	start((struct symbol_options){});
	map_self(self);
	raise_signal();
	stack = unwind_taken(taken.size);
	assert_int_equal(stack.end, STACK_WHOLE);
	assert_string_equal(name_of(stack.frames[0].location), "take_sample");
	assert_true(has_frame(stack, "raise_signal") && has_frame(stack, "main"));
	assert_string_equal(name_of(stack.frames[stack.nr - 1].location), "_start");

	stack = unwind_taken(512);
	assert_int_equal(stack.end, STACK_DUMP_TOO_SMALL);
	assert_false(has_frame(stack, "main"));
	assert_warned("1 of 2 stacks (50.00%) are cut short where the stack dump ends");
}

TEST(the_agent_is_passed_by_its_frame_pointer_and_left_out)
{
	const u64 sp = 0x7000, return_address = (uintptr_t)map_object + 1;
	const u64 words[] = { 0, 0, 0, return_address };
	const u64 chain[] = { PERF_CONTEXT_USER, (uintptr_t)map_object, 0x1010, return_address };
	const struct sample sample = { .nr_callchain = ARRAY_SIZE(chain), .callchain = chain };
	struct stack stack;

	start((struct symbol_options){});
	map_self(self);
	map(0x1000, 0x1000, 0, "/memfd:xperf-agent (deleted)");
	memcpy(taken.stack, words, sizeof(words));
	taken.regs[X86_IP] = 0x1010;
	taken.regs[X86_SP] = sp;
	taken.regs[X86_BP] = sp + 16;
	stack = unwind_taken(sizeof(words));
	assert_int_equal(stack.nr, 1);
	assert_string_equal(name_of(stack.frames[0].location), "map_object");

	stack = resolver_stack(resolver, view_of(PID, PID), &(struct event_attr){}, &sample);
	assert_int_equal(stack.nr, 2);
	assert_int_equal(stack.frames[1].ip, return_address);
	assert_ptr_equal(stack.frames[1].location, stack.frames[0].location);
}

/* Uses everything that is read from a binary. Returns how many addresses have a line. */
static size_t explore(const char *path, size_t size)
{
	size_t nr_lines = 0;

	start((struct symbol_options){});
	map(0x100000, size, 0, path);
	for (u64 offset = 0x1000; offset < 0x2000; offset += 61) {
		const struct location *location = locate(0x100000 + offset);
		u64 from, to;

		nr_lines += !!location_frames(location)->items[0].line.path;
		location_function_range(location, &from, &to);
		taken.regs[X86_IP] = 0x100000 + offset;
		unwind_taken(256);
	}
	return nr_lines;
}

TEST(a_damaged_binary_does_no_harm)
{
	__cleanup_buffer struct buffer good = {};
	unsigned int seed = 1;

	assert_ok(file_read(&good, "build/workloads/frames"));
	assert_in_range(explore("/proc/self/cwd/build/workloads/frames", good.size), 5, 100);
	for (int round = 0; round < atoi(getenv("ROUNDS") ?: "300"); round++) {
		char path[] = "/tmp/xperf-test-XXXXXX";
		__cleanup_buffer struct buffer bad = {};

		buffer_add(&bad, good.data, good.size);
		if (!bad.size) {
			fail();
			return;
		}
		/* The headers are at both ends. */
		for (int i = 0; i < 40; i++)
			bad.data[i > 3 ? rand_r(&seed) % bad.size :
					 (bad.size + rand_r(&seed) % 4000 - 2500) % bad.size] =
				i % 2 ? rand_r(&seed) : 0xff;
		write_temporary(path, bad.data, round % 10 ? bad.size : rand_r(&seed) % bad.size);
		explore(path, bad.size);
		unlink(path);
	}
}

TEST(a_fifo_a_device_and_a_directory_are_not_opened)
{
	char fifo[] = "/tmp/xperf-test-XXXXXX";
	const char *const paths[] = { fifo, "/dev/null", "/tmp" };

	write_temporary(fifo, "", 0);
	assert_int_equal(unlink(fifo) ?: mkfifo(fifo, 0600), 0);
	array_for_each(path, paths) {
		assert_int_equal(explore(*path, 0x2000), 0);
		assert_warned("is not a regular file");
	}
	unlink(fifo);
}

int main(int argc __maybe_unused, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_view_keeps_the_name_and_maps_of_its_moment),
		cmocka_unit_test(threads_share_maps_and_children_copy_them),
		cmocka_unit_test(a_record_that_is_cut_short_is_refused),
		cmocka_unit_test(a_location_has_its_symbol_line_and_code),
		cmocka_unit_test(each_version_of_a_path_is_checked_by_its_own_build_id),
		cmocka_unit_test(recordings_share_a_binary_only_if_it_is_the_same_file),
		cmocka_unit_test(without_a_build_id_or_a_stamp_the_inode_decides),
		cmocka_unit_test(kernel_symbols_follow_the_relocation),
		cmocka_unit_test(another_kernel_is_not_named_from_this_one),
		cmocka_unit_test(unwinding_passes_a_signal_frame_and_marks_a_short_dump),
		cmocka_unit_test(the_agent_is_passed_by_its_frame_pointer_and_left_out),
		cmocka_unit_test(a_damaged_binary_does_no_harm),
		cmocka_unit_test(a_fifo_a_device_and_a_directory_are_not_opened),
	};

	taken.top = (const u8 *)argv;
	log_set_handler(keep_warning);
	return realpath("/proc/self/exe", self) ? cmocka_run_group_tests(tests, NULL, stop) : 1;
}
