/* The kernel answers with an errno. These find out why, by trying the event in other ways. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/event/probe.h"

/* Adds the remedy to the error of probe_init(). Consumes @err. */
__error_constructor struct error *
diagnose_no_access(struct error *err, const struct event_list *events, bool whole_cpus);

/* The same where the right to trace a process was missing. */
__error_constructor struct error *diagnose_no_attach(struct error *err);

/* For one of @events that needs a lower perf_event_paranoid than this machine has. */
__error_constructor struct error *diagnose_kernel_hidden(const struct event_list *events,
							 const char *asker);

/* For the event that probe_events() just returned, when it was given only basic registers. */
__error_constructor struct error *
diagnose_event(struct probe *probe, const struct event_list *events, const struct event *event);

/* For host_diagnose_regs(): why no host would dump more for @event, as a clause; or NULL. */
const char *diagnose_only_gprs(struct probe *probe, const struct event *event);
