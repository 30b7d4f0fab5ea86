/*
 * The choice of a path. The kernel's is the cheapest, but has no floating-point mode, in-use bits
 * or operands, which findings need. So it is taken for registers that were named, and where the
 * event or the target needs it; a user-space path otherwise.
 */
#include "arch/arch.h"
#include "arch/reg_list.h"
#include "lib/base/log.h"
#include "lib/event/diagnose.h"
#include "lib/event/paths.h"
#include "lib/event/planner.h"

/* All that the user-space paths have, with each vector register once, at its widest. */
static struct reg_set user_fill(void)
{
	struct reg_set regs = user_path_regs();

	for (unsigned int i = 0; i + 1 < MAX_VECTOR_CLASSES; i++)
		regs.vectors[i] &= ~regs.vectors[i + 1];
	return regs;
}

static struct reg_choice filled_with(const struct planner *planner, struct reg_set fill)
{
	return (struct reg_choice){
		.intr = planner->fill_intr ? fill : planner->named.intr,
		.user = planner->fill_user ? fill : planner->named.user,
	};
}

static struct error *parse_block(const char *text, struct reg_set *named, bool *fill,
				 struct reg_set *basic)
{
	*fill = text && !*text;
	if (text && *text)
		TRY(reg_set_parse(&arch_host, text, named));
	basic->gprs = *fill ? HOST_GPR_MASK : named->gprs & HOST_GPR_MASK;
	return NULL;
}

static struct error *parse_regs(struct planner *planner)
{
	const struct plan_request *request = planner->request;

	TRY(parse_block(request->intr_regs, &planner->named.intr, &planner->fill_intr,
			&planner->basic.intr));
	TRY(parse_block(request->user_regs, &planner->named.user, &planner->fill_user,
			&planner->basic.user));
	planner->fill_intr |= !request->intr_regs && !request->user_regs && !request->no_regs;
	planner->plan->regs_named = !reg_choice_is_basic(&planner->named);
	return NULL;
}

static void settle(struct plan *plan, enum capture_path path, const struct reg_choice *regs)
{
	plan->path = path;
	plan->intr_regs = regs->intr;
	plan->user_regs = regs->user;
}

/* With general registers at most. */
static struct error *take_basic(struct planner *planner, enum capture_path path)
{
	TRY(planner_default_to(planner, USER_PATH_EVENT));
	settle(planner->plan, path, &planner->basic);
	return planner_open_basic(planner);
}

/*
 * Takes the kernel path if it has the named registers and, where xperf chooses,
 * vectors of at least @min_qwords. Otherwise returns the event that does not open.
 */
static struct event *try_kernel_path(struct planner *planner, unsigned int min_qwords)
{
	struct plan *plan = planner->plan;
	struct event *failed = NULL;

	for (size_t i = 0; i < host_pmu.nr_choices; i++) {
		const struct reg_set *fill = &host_pmu.choices[i];
		struct reg_choice regs = filled_with(planner, *fill);

		if (failed && (reg_set_vector_qwords(&arch_host, fill) < min_qwords ||
			       !(planner->fill_intr || planner->fill_user)))
			break;
		failed = probe_events(&planner->probe, &plan->events, &regs,
				      plan->regs_named ? &regs : &planner->basic);
		if (!failed) {
			settle(plan, CAPTURE_KERNEL, &regs);
			break;
		}
	}
	return failed;
}

/* The user-space paths take a :P event at precise_ip 0. */
static void give_up_max_precise(struct plan *plan)
{
	vector_for_each(event, &plan->events) {
		if (event->max_precise && event_is_hardware(event))
			event->attr.perf.precise_ip = 0;
	}
}

/* The user-space paths watch each mode with a debug register of its own. */
static void fit_breakpoints(struct plan *plan)
{
	unsigned int needed = 0;

	vector_for_each(event, &plan->events) {
		if (event->attr.perf.type == PERF_TYPE_BREAKPOINT)
			needed += 1 + (event_suits_user_path(event) &&
				       !event->attr.perf.exclude_kernel);
	}
	vector_for_each(event, &plan->events) {
		struct perf_event_attr *attr = &event->attr.perf;

		if (needed <= host_pmu.nr_breakpoints || attr->type != PERF_TYPE_BREAKPOINT ||
		    attr->exclude_kernel || !event_suits_user_path(event))
			continue;
		log_warning(
			"'%s' is not sampled in the kernel, for want of a debug register; --no-regs would do that",
			event->name);
		attr->exclude_kernel = true;
		needed--;
	}
}

/* Addresses are worked out from the general registers, so samples keep them, named or not. */
static struct reg_choice with_general(struct reg_choice regs)
{
	regs.intr.gprs |= reg_set_is_empty(&regs.intr) ? 0 : HOST_GPR_MASK;
	regs.user.gprs |= reg_set_is_empty(&regs.user) ? 0 : HOST_GPR_MASK;
	return regs;
}

static struct error *set_user_path_regs(struct planner *planner, enum capture_path path)
{
	const struct reg_choice regs = filled_with(planner, user_fill()), kept = with_general(regs);
	const struct reg_set available = user_path_regs();
	const struct event *left_out = NULL;

	TRY(planner_check_cpu(planner, &available));
	fit_breakpoints(planner->plan);
	vector_for_each(event, &planner->plan->events) {
		if (event_suits_user_path(event) && !planner->request->no_regs) {
			host_set_attr_regs(&event->attr, &kept, REGS_SIMD);
		} else {
			host_set_attr_regs(&event->attr, &planner->basic, REGS_LEGACY);
			left_out = left_out ?: event;
		}
	}
	if (left_out && !planner->request->no_regs)
		log_warning("no vector registers for '%s': the %s path sees only user code",
			    left_out->name,
			    path == CAPTURE_AUTO ? "agent or ptrace" : capture_path_name(path));
	settle(planner->plan, path, &regs);
	return NULL;
}

/* The option that only a user-space path can honour, if --capture is not the one. */
static const char *user_path_option(const struct plan_request *request)
{
	if (request->traps)
		return "--trap";
	return request->forced_fp_mode ? "--fp-mode" : NULL;
}

static struct error *take_user_path(struct planner *planner)
{
	const struct plan_request *request = planner->request;
	__cleanup_obstacle struct obstacle obstacle = {};

	TRY(planner_default_to(planner, USER_PATH_EVENT));
	give_up_max_precise(planner->plan);
	planner_find_obstacle(planner, &obstacle);
	if (obstacle.cause.size)
		return error_new(ERROR_OTHER, "cannot use %s%s: %s; %s, or leave that option out",
				 user_path_option(request) ?: "--capture=",
				 user_path_option(request) ? "" : capture_path_name(request->path),
				 buffer_string(&obstacle.cause), obstacle.remedy);
	return set_user_path_regs(planner, request->path);
}

/* Every register was named, or some beyond the general ones. */
static struct error *deliver_named(struct planner *planner)
{
	const struct reg_set named = reg_choice_union(&planner->named);
	const struct reg_set user_regs = user_path_regs();
	__cleanup_obstacle struct obstacle obstacle = {};
	const struct event *failed;

	TRY(planner_default_to(planner, KERNEL_PATH_EVENT));
	failed = try_kernel_path(planner, 0);
	if (!failed)
		return NULL;
	if (!planner->plan->regs_named)
		return take_basic(planner, CAPTURE_KERNEL);

	give_up_max_precise(planner->plan);
	planner_find_obstacle(planner, &obstacle);
	if (obstacle.cause.size || planner->request->path == CAPTURE_KERNEL ||
	    !reg_set_contains(&user_regs, &named))
		return planner_refuse_regs(planner, failed, &obstacle);
	log_verbose("the kernel path cannot deliver these registers with '%s'", failed->name);
	return take_user_path(planner);
}

static struct event *first_event(const struct plan *plan, bool hardware)
{
	vector_for_each(event, &plan->events) {
		if (event_is_hardware(event) == hardware)
			return event;
	}
	return NULL;
}

/* One line, if the kernel path was taken for less than the CPU has, or not for every event. */
static void warn_of_shortfall(struct planner *planner)
{
	const struct plan *plan = planner->plan;
	const struct reg_set *got = planner->fill_intr ? &plan->intr_regs : &plan->user_regs;
	const struct event *event = first_event(plan, false);
	unsigned int qwords = reg_set_vector_qwords(&arch_host, got);
	struct reg_set widest = user_fill();
	struct reg_choice regs;

	widest.fp_control = false;
	regs = filled_with(planner, widest);
	if (event)
		log_warning("no vector registers for '%s': %s", event->name,
			    host_diagnose_regs(&planner->probe, event, &regs));
	else if (qwords < reg_set_vector_qwords(&arch_host, &widest))
		log_warning(
			"recording %s only, not %s: %s", arch_vector_name(&arch_host, qwords),
			arch_vector_name(&arch_host, reg_set_vector_qwords(&arch_host, &widest)),
			host_diagnose_regs(&planner->probe, plan->events.items, &regs));
}

/* Where only the kernel could: any vectors that it has, or else a plain profile. */
static struct error *deliver_any(struct planner *planner, struct obstacle *obstacle)
{
	const struct reg_choice narrowest =
		filled_with(planner, host_pmu.families[FAMILY_NARROWEST_VECTORS].regs);
	const struct event *failed;

	TRY(planner_default_to(planner, KERNEL_PATH_EVENT));
	failed = first_event(planner->plan, true) ?
			 try_kernel_path(planner, arch_host.vector_classes[0].qwords) :
			 planner->plan->events.items;
	if (!failed) {
		warn_of_shortfall(planner);
		return NULL;
	}
	log_warning("recording without vector registers: %s%s%s", buffer_string(&obstacle->cause),
		    obstacle->cause.size ? ", but " : "",
		    host_diagnose_regs(&planner->probe, failed, &narrowest));
	return take_basic(planner, CAPTURE_PLAIN);
}

/* xperf chooses the vector registers. */
static struct error *deliver_widest(struct planner *planner)
{
	__cleanup_obstacle struct obstacle obstacle = {};
	const struct reg_set widest = user_fill();

	planner_find_obstacle(planner, &obstacle);
	if (obstacle.cause.size || planner->request->path == CAPTURE_KERNEL)
		return deliver_any(planner, &obstacle);

	/* A hardware event's signal comes late, so few of its samples match on another path. */
	if (!first_event(planner->plan, true) ||
	    try_kernel_path(planner, reg_set_vector_qwords(&arch_host, &widest)))
		return take_user_path(planner);
	warn_of_shortfall(planner);
	return NULL;
}

/* @refusal is what probe_init() said. More permission is no remedy if the registers fail too. */
static struct error *refuse_whole_cpus(struct planner *planner, struct error *refusal)
{
	struct error *err = NULL, *no_threads = probe_init(&planner->probe, false);

	if (!no_threads && planner->plan->regs_named)
		err = planner_configure_events(planner) ?: deliver_named(planner);
	error_destroy(no_threads);
	if (!err)
		return diagnose_no_access(refusal, &planner->plan->events, true);
	error_destroy(refusal);
	return err;
}

/* Timers can stand in for one clock, in user mode. */
static const struct event *first_beyond_timers(const struct event_list *events)
{
	vector_for_each(event, events) {
		if (event != events->items || !event_attr_is_clock(&event->attr) ||
		    (event->modes_named && !event->attr.perf.exclude_kernel))
			return event;
	}
	return NULL;
}

static const char *option_beyond_timers(const struct plan_request *request)
{
	if (request->counts_threads)
		return "--stat";
	if (request->only_kernel)
		return "--all-kernel";
	return request->context_switches ? "--switch-events" : NULL;
}

static struct error *take_timer_path(struct planner *planner, struct error *refusal)
{
	const struct event *event = first_beyond_timers(&planner->plan->events);
	const char *option = option_beyond_timers(planner->request);
	struct error *err;

	if (option)
		refusal = error_wrap(refusal, "cannot use %s", option);
	if (option || planner->request->path == CAPTURE_KERNEL)
		return diagnose_no_access(refusal, &planner->plan->events, false);
	if (event) {
		err = diagnose_no_access(error_wrap(refusal, "cannot sample '%s'", event->name),
					 &planner->plan->events, false);
		return error_advise(err, "without -e, xperf samples with timers");
	}

	err = planner_configure_events(planner) ?: planner_default_to(planner, USER_PATH_EVENT);
	err = err ?: set_user_path_regs(planner, CAPTURE_TIMER);
	if (!err)
		log_warning("%s; sampling user mode with CPU-time timers instead",
			    refusal->message);
	error_destroy(refusal);
	return err;
}

static struct error *choose_path(struct planner *planner)
{
	const struct plan_request *request = planner->request;
	struct error *refusal = probe_init(&planner->probe, request->target == TARGET_CPUS);

	if (refusal && request->target == TARGET_CPUS)
		return refuse_whole_cpus(planner, refusal);
	if (refusal)
		return take_timer_path(planner, refusal);
	TRY(planner_configure_events(planner));
	if (request->no_regs)
		return take_basic(planner, CAPTURE_PLAIN);
	if (request->events.nr)
		TRY(planner_open_basic(planner));
	if (user_path_option(request) || request->path == CAPTURE_AGENT ||
	    request->path == CAPTURE_PTRACE)
		return take_user_path(planner);
	if (planner->plan->regs_named || !(planner->fill_intr || planner->fill_user))
		return deliver_named(planner);
	return deliver_widest(planner);
}

static void log_decision(const struct plan *plan)
{
	__cleanup_buffer struct buffer intr = {}, user = {};

	reg_set_format(&arch_host, &plan->intr_regs, REG_LIST_OPTION, &intr);
	reg_set_format(&arch_host, &plan->user_regs, REG_LIST_OPTION, &user);
	log_verbose("decided on the %s path; intr registers: %s; user registers: %s",
		    plan->path == CAPTURE_AUTO ? "agent or ptrace" : capture_path_name(plan->path),
		    intr.size ? buffer_string(&intr) : "none",
		    user.size ? buffer_string(&user) : "none");
	vector_for_each(event, &plan->events) {
		const struct perf_event_attr *attr = &event->attr.perf;

		log_verbose("decided on %s: precise_ip=%u %s=%llu", event->name, attr->precise_ip,
			    attr->freq ? "freq" : "period", attr->sample_period);
		if (attr->precise_ip && !event->max_precise && !event_is_hardware(event))
			log_warning(
				"no sample of '%s' will be marked exact: only a PMU has precision",
				event->name);
	}
}

static struct error *make_plan(struct plan *plan, const struct plan_request *request)
{
	struct planner planner = { .request = request, .plan = plan };

	plan->shuns_agent = request->path == CAPTURE_PTRACE;
	plan->forced_fp_mode = request->forced_fp_mode;
	plan->counts_threads = request->counts_threads;
	plan->context_switches = request->context_switches;
	TRY(plan_request_check(request));
	TRY(parse_regs(&planner));
	vector_for_each(text, &request->events)
		TRY(event_list_parse(&plan->events, &plan->pmus, *text));
	TRY(choose_path(&planner));
	log_decision(plan);
	return NULL;
}

struct error *plan_init(struct plan *plan, const struct plan_request *request)
{
	struct error *err;

	*plan = (struct plan){};
	err = make_plan(plan, request);
	if (err)
		plan_deinit(plan);
	return err;
}

void plan_deinit(struct plan *plan)
{
	event_list_deinit(&plan->events);
	pmu_list_deinit(&plan->pmus);
}
