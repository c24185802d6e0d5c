/* Tally's native API: count what the machine does while code runs.
 *
 * There is no init call. A call that returns int gives a negative TALLY_E* code on failure and
 * leaves a sentence in tally_last_error(). No call prints, exits or changes errno.
 *
 * Any thread may make any call, but a set is used by one thread at a time. A signal handler may
 * leave any call by siglongjmp(), which costs that call only. */
#ifndef TALLY_TALLY_H
#define TALLY_TALLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

enum tally_error {
    TALLY_EINVAL = -1,       /* a NULL, a closed set, a value out of range */
    TALLY_ENOMEM = -2,       /* out of memory */
    TALLY_ESYSTEM = -3,      /* a system call failed; also: out of descriptors */
    TALLY_ENOEVENT = -4,     /* no event has that name */
    TALLY_EMODIFIER = -5,    /* the event exists, but not with that mask, term or modifier */
    TALLY_ENOPMU = -6,       /* this machine exposes no hardware counters */
    TALLY_EUNSUPPORTED = -7, /* this CPU, kernel or target does not have the event */
    TALLY_EPERM = -8,        /* not permitted */
    TALLY_ECOUNTERS = -9,    /* too few counters */
    TALLY_ENOTARGET = -10,   /* no such process, thread, CPU or cgroup */
    TALLY_ERUNNING = -11,    /* the set must be stopped first */
    TALLY_ESTOPPED = -12,    /* the set must be started first */
    TALLY_ELOST = -13,       /* an event was not measured */
};

/* Why this thread's last failed call failed, and what to do about it. Never NULL.
 * Valid until the thread's next call of the library. */
const char *tally_last_error(void);

/* The library's version, such as "0.1.0". */
const char *tally_version(void);

/* ---- Events ---- */

/* Owned by the library, and valid, with its strings, until the process ends. */
struct tally_event;
struct tally_value;

enum tally_kind {
    TALLY_KIND_SOFTWARE = 1 << 0,   /* counted by the kernel: page-faults */
    TALLY_KIND_HARDWARE = 1 << 1,   /* the kernel's portable names: cycles */
    TALLY_KIND_PRESET = 1 << 2,     /* PAPI's portable names: PAPI_TOT_CYC */
    TALLY_KIND_NATIVE = 1 << 3,     /* the CPU's own: INST_RETIRED:ANY_P */
    TALLY_KIND_PMU = 1 << 4,        /* named in sysfs: msr/tsc/ */
    TALLY_KIND_TRACEPOINT = 1 << 5, /* sched:sched_switch */
    TALLY_KIND_BREAKPOINT = 1 << 6, /* mem:ADDRESS; there are none to list */
    TALLY_KIND_DERIVED = 1 << 7,    /* from tally_event_derive() */
    TALLY_KIND_SDE = 1 << 8,        /* a library's own, through libsde: sde:::LIBRARY::name */
    TALLY_KIND_METRIC = 1 << 9,     /* a ratio or a rate, in billionths: ipc, flops.double */
    TALLY_KIND_NODE = 1 << 10,      /* energy, sensors and I/O: rapl:::PACKAGE_ENERGY, io:::rchar */
    TALLY_KIND_GPU = 1 << 11, /* cuda::: and nvml:::, whose listing loads NVIDIA's libraries */
    TALLY_KIND_ALL = 0xffff,
};

/* Looks one name up, in any letter case. A known event may still be impossible to count here:
 * only opening a set tells. */
int tally_event_find(const struct tally_event **event, const char *name);

/* These give "" (or 0) where there is nothing to say, and for NULL. */
const char *tally_event_name(const struct tally_event *event);
const char *tally_event_description(const struct tally_event *event);
const char *tally_event_note(const struct tally_event *event); /* a caveat */
const char *tally_event_unit(const struct tally_event *event); /* of count * scale */
double tally_event_scale(const struct tally_event *event);
enum tally_kind tally_event_kind(const struct tally_event *event);

/* Whether it counts a whole socket, device or interface, whatever the set's target is. Such values
 * must not be added up over threads, or over the processes of one machine. */
bool tally_event_is_machine_wide(const struct tally_event *event);

/* Whether it is a level, such as a temperature. Its value is that at the moment of reading, and
 * must be neither summed nor differenced. */
bool tally_event_is_gauge(const struct tally_event *event);

/* Sets a gauge that is a setting, such as a power limit, for the whole machine. The count is in the
 * event's own unit. TALLY_EUNSUPPORTED for any other event. */
int tally_event_write(const struct tally_event *event, int64_t count);

/* A metric, such as "flops", has parts, such as "flops.double". Each is an event whose value is its
 * count times tally_event_scale(). This gives those that this machine has, and NULL past the last.
 * If it has none, it gives one that cannot be counted, and tells why when it is opened.
 * The parts of NVIDIA's GPUs come last; asking for them starts CUDA if the driver is loaded. */
int tally_metric_part(const struct tally_event **part, const char *metric, size_t index);

#define TALLY_TERMS_MAX 32

/* A derived event is a postfix formula over other events, such as "N0|N1|+|". N0 is term 0.
 * tally_event_term() gives NULL past the last term, of which there are at most TALLY_TERMS_MAX. */
const char *tally_event_formula(const struct tally_event *event);
const struct tally_event *tally_event_term(const struct tally_event *event, size_t index);

/* Makes an event of one's own from a formula, infix ("N0 + 4 * N1") or postfix. It is not found by
 * its name. Besides + - * / there are max(A, B), and partial(A, B), which is A if B is 0, and else
 * an estimate, or no value if A is 0. A formula has at most 255 steps; one with a division is
 * worked out in doubles, and rounded toward zero. */
int tally_event_derive(const struct tally_event **event, const char *name, const char *formula,
                       const struct tally_event *const *terms, size_t term_count);

/* Works such a formula out for given counts, as for a recording of another machine. */
int tally_formula_evaluate(const char *formula, const int64_t *counts, size_t count,
                           struct tally_value *value);

/* libpfm4's names for this machine's PMUs, such as "skx". NULL past the last. */
const char *tally_pmu_name(size_t index);

struct tally_listed_event {
    const char *name;
    const char *description;
    enum tally_kind kind;
    bool is_variant; /* the last event listed that is no variant, with a unit mask added */
    bool is_machine_wide;
    unsigned passes; /* that a GPU would need for it alone, if a chip was named; else 0 */
};

/* The strings are valid during the call. A result other than 0 ends the listing. */
typedef int tally_event_visitor(const struct tally_listed_event *event, void *context);

/* Visits every known event of the given kinds. Returns 0, an error or the visitor's result. */
int tally_event_list(unsigned kinds, tally_event_visitor *visit, void *context);

/* The same for one source, such as "rapl" or "cuda", which fails with the reason if it has no
 * events here. `chip` is NULL, or for "cuda" the name of one that need not be present, such as
 * "GH100"; `source` may then be NULL. Some releases of CUPTI crash on that if no driver is
 * installed. */
int tally_source_list(const char *source, const char *chip, tally_event_visitor *visit,
                      void *context);

/* ---- Sets ---- */

struct tally_set;

enum tally_target {
    TALLY_TARGET_THREAD,   /* the thread that opens the set, or thread `id` */
    TALLY_TARGET_PROCESS,  /* present and future threads of this process, or of process `id` */
    TALLY_TARGET_COMMANDS, /* programs that this thread starts from now on, and their children */
    TALLY_TARGET_CPUS,     /* everything on `cpus`, or on the whole machine */
    TALLY_TARGET_CGROUP,   /* everything in `cgroup`, on `cpus` or on any CPU */
};

/* What an event counts when its name has no :u or :k. The first three combine. */
enum tally_domain {
    TALLY_DOMAIN_USER = 1 << 0, /* the default */
    TALLY_DOMAIN_KERNEL = 1 << 1,
    TALLY_DOMAIN_HYPERVISOR = 1 << 2,
    TALLY_DOMAIN_ALL = 7,
    TALLY_DOMAIN_PERMITTED = 8, /* all where that is permitted, else user */
};

/* Zero is the default of every field but `size`. */
struct tally_set_options {
    size_t size; /* sizeof(struct tally_set_options) */
    enum tally_target target;
    int id;
    const char *cpus;   /* such as "0-3,8"; a task is counted only while it is on these */
    const char *cgroup; /* a folder, or a path below the cgroup mount */
    unsigned domain;    /* enum tally_domain */
    bool inherit;       /* also count threads and processes that the target creates from now on */
    bool exact;         /* fail with TALLY_ECOUNTERS rather than multiplex events */
    bool partial;       /* open even if some events cannot be counted; see tally_set_note() */
    bool reserved;      /* zero */
};

enum tally_quality {
    TALLY_EXACT,
    TALLY_ESTIMATED,  /* scaled up from the time that it ran, or known to be incomplete */
    TALLY_UNMEASURED, /* the count is TALLY_NO_COUNT */
};

#define TALLY_NO_COUNT (-1)

struct tally_value {
    int64_t count;       /* an estimate never falls below an earlier one of the window */
    uint64_t enabled_ns; /* how long it was to be counted, summed over threads or CPUs */
    uint64_t running_ns; /* how much of that it really was */
    enum tally_quality quality;
};

/* Works out a derived event from the values of its terms, which may come from different runs.
 * TALLY_ELOST if it has none, and `value` is then stored as unmeasured. */
int tally_event_evaluate(const struct tally_event *event, const struct tally_value *terms,
                         struct tally_value *value);

/* Opens a stopped set from names separated by commas. `options` may be NULL.
 * On failure, *set is NULL. At most 4,096 events, with names of at most 1,023 bytes. */
int tally_set_open(struct tally_set **set, const char *events,
                   const struct tally_set_options *options);
int tally_set_open_events(struct tally_set **set, const struct tally_event *const *events,
                          size_t count, const struct tally_set_options *options);

/* Frees a set, running or not. Closing NULL does nothing. */
int tally_set_close(struct tally_set *set);

/* Begins a window: every count is zero. In a forked child a set is stopped and empty, and starting
 * it opens counters of the child's own. If the program closes a set's descriptors, that window is
 * lost, and the next start, reset or accumulation opens new ones. */
int tally_set_start(struct tally_set *set);

/* Stores one value per event, in the order given. A stopped set gives its last window.
 * Unless it has events of TALLY_KIND_GPU, it allocates nothing, and on the thread that opened the
 * set it takes no lock and is safe in a signal handler. */
int tally_set_read(struct tally_set *set, struct tally_value *values);

/* Reads, and begins a new window at the same instant. `values` may be NULL. With `values`, a count
 * whose window was shorter than its counter's step has no value, and goes into the next window. */
int tally_set_reset(struct tally_set *set, struct tally_value *values);

/* Reads, and ends the window. `values` may be NULL. */
int tally_set_stop(struct tally_set *set, struct tally_value *values);

/* The same three with bare counts, for hot loops. They return TALLY_EXACT or TALLY_ESTIMATED, or
 * TALLY_ELOST if an event was not measured; the other events are then stored all the same.
 * tally_set_accumulate() adds to `sums`, and leaves the sum of an unmeasured event alone. The
 * value of a gauge or a metric is stored, since those do not add up. `counts` may be NULL for a
 * stop. */
int tally_set_read_counts(struct tally_set *set, int64_t *counts);
int tally_set_accumulate(struct tally_set *set, int64_t *sums);
int tally_set_stop_counts(struct tally_set *set, int64_t *counts);

/* These four give 0, false or NULL for a closed set or an index out of range. */
size_t tally_set_size(const struct tally_set *set);
bool tally_set_is_running(const struct tally_set *set);
const struct tally_event *tally_set_event(const struct tally_set *set, size_t index);

/* Whether the set reads hardware counters with no system call. Known once it has been started. */
bool tally_set_reads_in_user_space(const struct tally_set *set);

/* False if the counters are gone: the program has closed their descriptors, the thread that they
 * count has ended, or this is a forked child. Worth asking of a set that has lain unused. */
bool tally_set_is_intact(const struct tally_set *set);

/* 0 if the set counts this event, or the error that `partial` passed over. */
int tally_set_status(const struct tally_set *set, size_t index);

/* What counts it: "perf", "rusage" for the kernel's accounting, or what precedes ::: in its name.
 * "" if nothing does. */
const char *tally_set_source(const struct tally_set *set, size_t index);

/* Why this event is not counted, or how its count differs from what its name suggests; else "".
 * Valid until the set is closed. */
const char *tally_set_note(const struct tally_set *set, size_t index);

/* Why the last reading had no value for this event; else "". Valid until the next one. */
const char *tally_set_loss(const struct tally_set *set, size_t index);

/* With TALLY_TARGET_COMMANDS, some events need these "NAME=VALUE" in the environment of the
 * commands. NULL past the last. Valid until the set is closed. */
const char *tally_set_environment(const struct tally_set *set, size_t index);

/* ---- Overflow ---- */

struct tally_overflow {
    size_t index;   /* of the event */
    uint64_t times; /* how many periods have passed: more than one if the signal was late */
    void *address;  /* of the interrupted instruction */
    void *ucontext;
};

/* Runs in a signal handler on the thread that started the set, with the set's counters paused.
 * It may read or stop the set. If it returns false, the overflow is offered again next time. */
typedef bool tally_overflow_handler(const struct tally_overflow *overflow, void *context);

/* Calls `handler` each time that event i has counted periods[i] more. A period of 0 leaves an event
 * out, and NULL for `periods` turns overflow off. The set must be stopped, and loses its last
 * window; from then on its reads are system calls.
 *
 * With `poll_ns` 0 the counter itself interrupts, where it can, and a period goes on from one
 * window into the next. Otherwise the set is looked at after every `poll_ns` of the thread's CPU
 * time. */
int tally_set_on_overflow(struct tally_set *set, const uint64_t *periods, uint64_t poll_ns,
                          tally_overflow_handler *handler, void *context);

/* The signal that overflow uses, or would use: SIGURG, SIGSTKFLT or SIGPWR, whichever the program
 * has left alone. It is given back when no set needs it. */
int tally_overflow_signal(void);

/* ---- Regions ---- */

struct tally_region_options {
    size_t size;              /* sizeof(struct tally_region_options) */
    const bool *absolute;     /* for each event: record its total at the end, not the difference */
    const char *spill_folder; /* for the nameless file that keeps memory flat; default $TMPDIR */
    bool exact;               /* as for a set */
    bool reserved[7];
};

/* Chooses what regions count besides time, and has them kept for tally_regions_visit() from now on.
 * Call it once; `count` may be 0, and `options` NULL. Without it, regions serve only `tally
 * record`, and take no disk. */
int tally_regions_count(const struct tally_event *const *events, size_t count,
                        const struct tally_region_options *options);

/* Regions nest, each on its own thread. An end names the innermost region that is open; any other
 * is an error and changes nothing. A read notes the counts so far of an open region.
 *
 * Once siglongjmp() has left one of these calls, an end may also name a region further out. The
 * regions inside it then never end. */
int tally_region_begin(const char *name);
int tally_region_read(const char *name);
int tally_region_end(const char *name);

/* Gives this thread's counters up until its next region. No region may be open. */
int tally_regions_pause(void);

/* A library's own counter may well be -1. */
#define TALLY_REGION_NO_COUNT INT64_MIN

struct tally_region_reading {
    uint64_t elapsed_ns;
    const int64_t *counts; /* TALLY_REGION_NO_COUNT for an event that was not measured */
};

struct tally_region {
    const char *name;
    size_t thread;   /* threads are numbered from 0, by their first region */
    uint64_t number; /* and so are each thread's regions, by their beginning */
    int64_t parent;  /* the number of the enclosing region, or -1 */
    bool has_ended;  /* if not, `total` is empty */
    struct tally_region_reading total;
    const struct tally_region_reading *reads;
    size_t read_count;
};

typedef int tally_region_visitor(const struct tally_region *region, void *context);

/* Visits every region of this process that was kept before the call, by thread and number. A forked
 * child starts with none. It waits for no other thread and does not use malloc(), so a program may
 * call it as it exits. Returns 0, an error, or the visitor's first result other than 0. */
int tally_regions_visit(tally_region_visitor *visit, void *context);

/* The same pair for a library, which leaves tally_regions_count() to the program. Regions count the
 * events of all logs, and each log is handed its own. A log lasts until the process ends. */
struct tally_region_log;

int tally_region_log_open(struct tally_region_log **log, const struct tally_event *const *events,
                          size_t count, const struct tally_region_options *options);
int tally_region_log_visit(const struct tally_region_log *log, tally_region_visitor *visit,
                           void *context);

/* Why some of this process's regions could not be kept; else "". */
const char *tally_regions_loss(void);

/* Sentences on why some regions lack counts, or were refused. NULL past the last. */
const char *tally_regions_note(size_t index);

/* ---- Tools ---- */

/* A tool that is built on Tally puts these around work of its own. The thread's signals wait until
 * the end, and its I/O is left out of the program's counts, as are page faults that come from the
 * kernel's accounting. They may nest. */
void tally_overhead_begin(void);
void tally_overhead_end(void);

/* ---- Resources ---- */

/* A thread keeps the counters of its last few closed sets, to open the same set again at next to
 * no cost. This closes them, for every thread, and the idle profilers of stopped GPU sets. */
void tally_release_idle_counters(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
