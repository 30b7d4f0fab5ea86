# Which function of tests.bash runs under which settings: the user, perf_event_paranoid and
# ptrace_scope. `full` is for every kernel; `short` is the part that SHORT=1 takes.

full auto_path {root,user}:p{1,2,3}:s{0,1,2,3}

# Root is the same at every perf_event_paranoid, and under every scope but the last.
full lanes root:p2:s{0,3} user:p{1,2,3}:s{0,1,2,3}
full list_agrees root:p2:s{2,3} user:p{2,3}:s{0,1,2,3}

full unharmed_waits root:p2:s{0,3} user:p{1,2,3}:s{0,1,2,3}
full unharmed_calls root:p2:s0 user:p3:s1 user:p2:s2
full unharmed_families root:p2:s0 user:p2:s{1,2}
full unharmed_signals root:p2:s{0,3} user:p{2,3}:s1 user:p2:s2
full unharmed_processes root:p2:s{0,3} user:p{2,3}:s1 user:p2:s2

full descendants root:p2:s{1,3} user:p2:s{0,1,2,3} user:p3:s{1,2}
full descendants_of_static user:p2:s{0,1} user:p3:s1
full child_of_untraced root:p2:s3 user:p2:s{2,3}
full own_ptracer user:p{2,3}:s{0,1}
full static_untraced root:p2:s3 user:p{1,2,3}:s{2,3}
full with_cap_perfmon user:p{1,2}:s{0,1}

full advice_on_paranoid user:p{1,2,3}:s1
full advice_in_container root:p{2,3}:s1
full advice_on_tracepoints user:p{2,3}:s1
full advice_on_kernel_symbols user:p2:s1
full advice_on_attaching user:p2:s{1,2,3}
full advice_on_others_process user:p2:s0
full advice_on_auto user:p2:s{1,2}
full advice_on_limits user:p2:s1

short 5.10 auto_path user:p2:s{1,2} user:p3:s1
short 5.10 unharmed_waits user:p2:s1
short 6.1 lanes root:p2:s0
short 6.1 unharmed_calls user:p2:s1
short 6.1 descendants user:p2:s1
short 6.1 own_ptracer user:p2:s1
short 6.1 with_cap_perfmon user:p2:s1
short 6.12 unharmed_waits root:p2:s0
short 6.12 advice_on_paranoid user:p3:s1
short 6.12 list_agrees user:p2:s2
short 6.12 static_untraced user:p2:s2
short 6.12 descendants user:p2:s3
