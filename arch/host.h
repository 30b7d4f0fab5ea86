/*
 * What recording needs of the machine that xperf is built for. Readers need none of it: see arch.h.
 *
 * The Makefile compiles arch/NAME/host and arch/NAME/pmu for the host alone. NAME is the first word
 * of `cc -dumpmachine`, less any "_64". To port, first define arch_NAME for readers; then:
 *
 *  1. Write host/types.h, with what the next comment lists.
 *  2. In host/, define the sections from "Registers" to "Linux". The agent links with that folder
 *     and calls it in a signal handler: take no lock, allocate nothing and leave errno alone,
 *     except in the init functions and in those that take a thread id.
 *  3. In pmu/, define "Perf events". That folder may use lib/event.
 *  4. In calibration/, define arch/calibration.h. It may have no probes.
 */
#pragma once

#include <sys/syscall.h>
#include <sys/types.h>
#include <ucontext.h>

#include "lib/perf/attr.h"
#include "lib/perf/reg_set.h"
#include "lib/perf/sample.h"

/*
 * General registers have perf's numbers, and an array @gprs is indexed by them.
 *
 *   HOST_GPR_MASK              those that the kernel dumps for every event; all below HOST_NR_GPRS
 *   HOST_IP, HOST_SP, HOST_FP  three of them
 *   HOST_EXTRA_GPR_MASK        HOST_NR_EXTRA_GPRS more, which are saved with the vector state
 *   HOST_MAX_VECTORS, HOST_MAX_VECTOR_QWORDS, HOST_PRED_QWORDS (of all predicates together)
 *   HOST_CODE_REACH            bytes that hold any instruction; a multiple of 4
 *   HOST_PAGE_SIZE             the smallest
 *   HOST_ADDRESS_BITS          of a program's addresses, unless it asks for higher ones
 *   HOST_RED_ZONE              bytes below the stack pointer that belong to the program
 *   HOST_SYSCALL_SIZE          of the instruction that makes a system call
 *   HOST_CALL_SIZE             bytes that hold any usual call instruction
 *   HOST_FPU_SIZE              the most that an ITEM_FPU holds
 *   HOST_STUB_SIZE             of host_stub; a multiple of 8
 *   struct host_layout         where this CPU saves each register; no pointers
 *   struct host_regs           what ptrace gives of the general registers
 *   struct operand_decoder, struct stub_frame
 *   raw_syscall6()             inline
 */
#include HOST_TYPES

/* A system call that passes libc by: no errno, cancellation or wrapper. It fails with -errno. */
#define raw_syscall(...) raw_syscall_cast(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define raw_syscall_cast(number, a, b, c, d, e, f, ...) \
	raw_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Registers */

/* The counts cover only what was really there. */
struct vector_state {
	u64 in_use; /* this and the next as in struct sample */
	u32 fp_control;
	u8 nr_vectors;
	u8 vector_qwords;
	u8 nr_preds;
	u8 nr_extra_gprs;
	u8 fpu_size;
	u8 fpu[HOST_FPU_SIZE]; /* as in ITEM_FPU */
	u64 preds[HOST_PRED_QWORDS];
	u64 extra_gprs[HOST_NR_EXTRA_GPRS];
	u64 vectors[HOST_MAX_VECTORS * HOST_MAX_VECTOR_QWORDS]; /* packed at vector_qwords each */
};

void host_layout_init(struct host_layout *ret);

/* Every register that the next two can deliver. */
struct reg_set host_layout_regs(const struct host_layout *layout);

/* From a signal frame or a stopped thread, with vectors of up to @max_qwords. */
bool host_read_frame(const ucontext_t *context, const struct host_layout *layout,
		     unsigned int max_qwords, u64 *ret_gprs, struct vector_state *ret);
bool host_read_tracee(pid_t tid, const struct host_layout *layout, unsigned int max_qwords,
		      u64 *ret_gprs, struct vector_state *ret);

/* How many vectors those two deliver at a width of @qwords. */
unsigned int host_nr_vectors(unsigned int qwords);

/* Whether they could have given these counts. */
bool host_state_is_sound(const struct vector_state *state);

/* Whether a thread that the kernel saw with @sampled, of HOST_GPR_MASK, has run nothing since. */
bool host_is_same_instant(const u64 *gprs, const struct sample_regs *sampled);

bool host_is_64_bit(const u64 *gprs);

/* Whether the thread has just come back from a system call. */
bool host_is_after_call(const u64 *gprs);

/* Of a stopped thread; or 0. The C libraries keep what it points to above the thread's stack. */
u64 host_thread_pointer(pid_t tid);

/* Memory operands */

/* An operand as its instruction spells it, whatever the registers hold. */
struct memory_operand {
	s8 insn_offset; /* where its instruction starts, from the IP */
	s8 base;	/* a general register, or -1 */
	s8 index;
	u8 scale;
	u16 size;
	s64 displacement;
};

/*
 * Where the Makefile defines DECODER_LIBRARY, @library is what dlopen() gave for it. Elsewhere the
 * decoder is linked in, and @library is NULL.
 */
bool host_decoder_init(struct operand_decoder *decoder, void *library);

/*
 * What the vector and FPU instructions at and just before the IP read. @code has @size bytes,
 * @before of them ahead of the IP. Where the instruction before overwrote an input, this also
 * offers the load of that input; where it rounded floats into memory, those; and after a load at
 * the IP, what the next one reads. Returns how many it put in @ret.
 */
unsigned int host_find_operands(const struct operand_decoder *decoder, bool is_64_bit,
				const u8 *code, unsigned int size, unsigned int before,
				struct memory_operand *ret, unsigned int max);

/* The agent's signal handler */

/* Once in each program, before the first signal. */
void host_handler_init(void);

/*
 * Whether a misaligned access faults in the calling thread. A handler inherits that from the
 * program, which gets it back on return. Returns how it was.
 */
bool host_set_alignment_check(bool on);

/* Lets the handler read code that is execute-only, until it returns. */
void host_expose_code(void);

/*
 * A call such as nanosleep() goes on after a stop by way of restart_syscall(), and sigreturn()
 * makes the kernel forget what that would restart. If @context is about to make such a call, this
 * resumes it without sigreturn(); otherwise it returns. Block all signals first.
 */
void host_resume_if_restarting(const ucontext_t *context);

u64 host_frame_ip(const ucontext_t *context);
u64 host_frame_sp(const ucontext_t *context);

/* Whether the address after @code may be one that a call returns to. */
bool host_may_end_with_call(const u8 code[HOST_CALL_SIZE]);

/* With @on, the thread gets SIGTRAP after each instruction. */
void host_single_step(ucontext_t *context, bool on);

/* Floating-point exceptions. Each is a bit, as in <fenv.h> and in a sample's trap_flags. */

/* Those that raise SIGFPE in @context, or with NULL in the calling thread. */
u32 host_unmasked_exceptions(const ucontext_t *context);
void host_set_unmasked_exceptions(ucontext_t *context, u32 exceptions);

/* The sticky flags. */
u32 host_raised_exceptions(const ucontext_t *context);
void host_set_raised_exceptions(ucontext_t *context, u32 exceptions);

/* For a SIGFPE from the CPU: whether it is one of these, and not, say, an integer division. */
bool host_is_fp_exception(const ucontext_t *context);

/* Turns on FP_MODE_FTZ and FP_MODE_DAZ, if @mode has them: in the calling or a stopped thread. */
void host_add_fp_mode(unsigned int mode);
void host_add_tracee_fp_mode(pid_t tid, unsigned int mode);

/* System calls of a stopped thread */

/* As a number: the kernel takes the thread to be in no call, and leaves its registers alone. */
#define NO_CALL (-1L)

struct call_regs {
	long number;
	long result;
	u64 args[6];
	u64 ip;
	u64 sp;
	bool is_64_bit;	      /* if not, the number and the arguments mean something else */
	struct host_regs all; /* the fields above override it */
};

bool host_read_call(pid_t tid, struct call_regs *ret);
bool host_write_call(pid_t tid, const struct call_regs *regs);

/* Takes the thread out of its call, ready for the next system call instruction to make it anew. */
void host_reload_call(struct call_regs *regs);

/*
 * Code that makes a call and goes back as if from an earlier one, with the sum of their counts.
 * It expects the frame of that @earlier call at the stack pointer. Arguments 1 to 3 may differ.
 */
extern const u8 host_stub[HOST_STUB_SIZE];
struct stub_frame host_stub_frame(const struct call_regs *earlier);

/* Code to put in place of a new program's first instruction. It calls execve(). */
extern const u8 host_exec_stub[sizeof(long)];

/* Linux */

extern const struct host_system {
	const char *loader;	    /* the C library's dynamic linker */
	u64 kernel_end;		    /* the image ends there at the latest */
	size_t min_signal_stack;    /* that sigaltstack() takes */
	size_t signal_frame_size;   /* where there is no AT_MINSIGSTKSZ */
	const char *cpu_name_key;   /* this and the rest in /proc/cpuinfo */
	const char *cpu_id_keys[4]; /* the parts of perf's CPUID */
	const char *cpu_flags_key;
} host_system;

/* Perf events */

struct event;
struct pmu_model;
struct probe;
struct reg_choice;

/* Registers that a CPU or a kernel has or lacks together. */
struct reg_family {
	struct reg_set regs;
	const char *why_lacking; /* from host_layout_regs(), as a clause; NULL if they never are */
};

/* The first two on every host. */
enum {
	FAMILY_GENERAL,
	FAMILY_NARROWEST_VECTORS,
};

extern const struct host_pmu {
	const struct reg_family *families;
	size_t nr_families;
	const char *why_no_family; /* for the registers that have a name, but are in none */
	/* What the kernel is asked for where xperf chooses, best first. */
	const struct reg_set *choices;
	size_t nr_choices;

	const struct pmu_model *const *models; /* ends with NULL */

	unsigned int nr_breakpoints;
	unsigned int code_breakpoint_size;
	const char *too_many_breakpoints; /* advice, as is the next */
	const char *bad_breakpoint;
} host_pmu;

enum reg_interface {
	REGS_LEGACY, /* one mask for each block */
	REGS_SIMD,   /* Linux 7.4: whole classes, of one width for both blocks */
};

/* Whether @interface can express @regs at all. */
bool host_interface_covers(enum reg_interface interface, const struct reg_choice *regs);

/* Sets the registers of @attr to what @interface has of @regs. A user stack brings its own. */
void host_set_attr_regs(struct event_attr *attr, const struct reg_choice *regs,
			enum reg_interface interface);

/* Whether @event has no vector state, even if the kernel claims to dump some. */
bool host_event_lacks_vectors(const struct event *event);

/* Why the kernel does not dump @regs for @event, as a clause. */
const char *host_diagnose_regs(struct probe *probe, const struct event *event,
			       const struct reg_choice *regs);
