#include "run/stacks/naming.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/command/log.h"
#include "base/command/thread_pool.h"
#include "run/stacks/symbol_records.h"
#include "symbols/elf_file.h"

enum {
    SECONDS_PER_MODULE_MAX = 120
};

struct job {
    struct module_facts facts;
    int fd;
    struct buffer addresses;
    pid_t worker;
    bool has_crashed;

    bool is_due;       /* in the background */
    size_t given_size; /* of the addresses that the worker in the background has */
};

void naming_add(struct naming *self, const struct module_facts *facts, int fd,
                const uint64_t *addresses, size_t count)
{
    struct job *job = NULL;

    BUFFER_FOR_EACH (struct job, each, &self->jobs)
        if (each->facts.number == facts->number)
            job = each;
    if (job)
        close(job->fd);
    else
        job = BUFFER_ADD(&self->jobs, struct job, *facts);
    job->fd = fd;
    buffer_append(&job->addresses, addresses, count * sizeof *addresses);
}

size_t naming_module_count(const struct naming *self)
{
    return BUFFER_COUNT(&self->jobs, struct job);
}

static struct job *job_of_worker(const struct naming *self, pid_t worker)
{
    BUFFER_FOR_EACH (struct job, job, &self->jobs)
        if (job->worker == worker)
            return job;
    return NULL;
}

static void free_job(struct job *job)
{
    close(job->fd);
    buffer_free(&job->addresses);
}

static void save(const struct naming *self, const struct job *job, const struct symbols *symbols,
                 const char *failure)
{
    char *note = failure ? must_format("%s lacks names: %s", job->facts.path, failure) : NULL;
    struct block_stream stream;
    struct saving saving;

    block_stream_init(&stream, self->recording, STREAM_OF_CODE);
    if (symbols)
        symbol_records_put(&stream, job->facts.number, symbols);
    if (note)
        block_stream_put(&stream, RECORD_PARTS(RECORD_NOTE, TEXTS(note)), 0);
    if (saving_begin(&saving, self->recording, self->file, LAST_PATIENCE_NS) == 0) {
        block_stream_save(&stream, &saving);
        saving_end(&saving);
    }
    block_stream_free(&stream);
    free(note);
}

/* ---- In a worker ---- */

struct lookup {
    const struct job *job;
    struct naming_options options;
    struct symbols symbols;
    const char *failure;
};

static void look_up(struct lookup *lookup)
{
    const struct job *job = lookup->job;

    symbols_init(&lookup->symbols, BUFFER_ITEMS(&job->addresses, uint64_t),
                 BUFFER_COUNT(&job->addresses, uint64_t));
    lookup->options.skips_debug_info = job->has_crashed;
    if (job->facts.process)
        names_find_in_jit_map(&lookup->symbols, job->facts.process, job->facts.mapped_ns);
    else
        lookup->failure =
            names_find_in_file(&lookup->symbols, job->fd, job->facts.path, &lookup->options);
}

static void look_up_in_time(struct lookup *lookup)
{
    alarm(lookup->options.may_download ? 0 : SECONDS_PER_MODULE_MAX);
    look_up(lookup);
}

static void *look_up_when_idle(void *lookup)
{
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 });
    look_up(lookup);
    return NULL;
}

/* An idle thread gets 0.3% of a busy CPU, and cannot go back to the usual priority. So another one
 * saves, since the program may be waiting for the recording's lock. */
static void look_up_in_background(struct lookup *lookup)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, look_up_when_idle, lookup) != 0)
        _exit(EXIT_FAILURE);
    pthread_join(thread, NULL);
}

static void mask_alarms(int how)
{
    sigset_t alarms;

    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(how, &alarms, NULL);
}

/* SIGALRM ends it, unless it has begun to save. */
__attribute__((noreturn)) static void work(const struct naming *self, const struct job *job,
                                           void (*find_names)(struct lookup *))
{
    struct lookup lookup = { job, self->options };

    signal(SIGALRM, SIG_DFL);
    mask_alarms(SIG_UNBLOCK);
    find_names(&lookup);
    mask_alarms(SIG_BLOCK);
    if (!job->facts.process && elf_file_has_changed(job->fd, &job->facts.status))
        save(self, job, NULL, "it was written over while it was in use");
    else if (!lookup.failure && job->has_crashed)
        save(self, job, &lookup.symbols,
             "its debug information is damaged, or takes minutes to read");
    else
        save(self, job, &lookup.symbols, lookup.failure);
    _exit(0);
}

static void start_worker(const struct naming *self, struct job *job,
                         void (*find_names)(struct lookup *))
{
    if (naming_module_count(self) > 1)
        names_prepare_for_children();
    job->worker = fork();
    if (job->worker == 0)
        work(self, job, find_names);
}

/* ---- In the background ---- */

static void start_in_background(struct naming *self, struct job *job)
{
    int ends[2];

    job->is_due = false;
    job->given_size = job->addresses.length;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    start_worker(self, job, look_up_in_background);
    close(ends[1]);
    if (job->worker < 0) {
        close(ends[0]);
        return;
    }
    self->background_worker = job->worker;
    self->background_fd = ends[0];
}

static void start_next_in_background(struct naming *self)
{
    BUFFER_FOR_EACH (struct job, job, &self->jobs)
        if (job->is_due && !self->background_worker)
            start_in_background(self, job);
}

void naming_begin_in_background(struct naming *self)
{
    BUFFER_FOR_EACH (struct job, job, &self->jobs)
        job->is_due = true;
    start_next_in_background(self);
}

/* Returns whether it has succeeded. */
static bool await_background_worker(struct naming *self)
{
    int status = EXIT_FAILURE;

    waitpid(self->background_worker, &status, 0);
    close(self->background_fd);
    self->background_worker = 0;
    return status == 0;
}

static void drop_named_addresses(struct naming *self, struct job *job)
{
    struct buffer *addresses = &job->addresses;

    addresses->length -= job->given_size;
    memmove(addresses->bytes, addresses->bytes + job->given_size, addresses->length);
    if (addresses->length > 0)
        return;
    free_job(job);
    *job = *BUFFER_POP(&self->jobs, struct job);
}

/* After a failure the addresses stay, and naming_finish() deals with its cause. */
void naming_go_on(struct naming *self)
{
    struct job *job = job_of_worker(self, self->background_worker);

    job->worker = 0;
    if (await_background_worker(self))
        drop_named_addresses(self, job);
    start_next_in_background(self);
}

/* ---- At once ---- */

/* A worker that has crashed is followed by one that reads less. Returns whether one is done. */
static bool await_worker(const struct naming *self)
{
    int status = 0;
    pid_t worker = wait(&status);

    if (worker < 0)
        return true;
    if (worker == self->background_worker)
        return false;

    struct job *job = job_of_worker(self, worker);
    job->worker = 0;
    if (status == 0)
        return true;
    if (job->has_crashed) {
        save(self, job, NULL, "it is damaged");
        return true;
    }
    job->has_crashed = true;
    start_worker(self, job, look_up_in_time);
    return job->worker < 0;
}

void naming_finish(struct naming *self)
{
    size_t most = usable_cpu_count();
    size_t running = 0;

    /* On a machine that stays busy, it would take hundreds of times as long as a new one. */
    if (self->background_worker)
        kill(self->background_worker, SIGALRM);
    BUFFER_FOR_EACH (struct job, job, &self->jobs) {
        while (running >= most)
            running -= await_worker(self);
        start_worker(self, job, look_up_in_time);
        running += job->worker > 0;
        if (job->worker < 0)
            save(self, job, NULL, "no process could be started to read it");
    }
    while (running > 0)
        running -= await_worker(self);
    if (self->background_worker)
        await_background_worker(self);
    BUFFER_FOR_EACH (struct job, job, &self->jobs)
        free_job(job);
    self->jobs.length = 0;
}
