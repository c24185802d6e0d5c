/* generate FOLDER RANKS WORKERS TASKS NAMES: writes the trace that StarPU 1.4 would leave of an MPI
 * program. Each rank runs TASKS tasks, which have NAMES different names between them. For every
 * task it sends a message to the next rank, and submits the empty tasks that StarPU puts around
 * one, so the events are mixed about as in a stencil. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>

#include "fxt_writer.h"

enum {
    MAIN_THREAD = 1000,
    MPI_THREAD,
    FIRST_WORKER_THREAD,
    HANDLE_COUNT = 100,
    JOBS_PER_TASK = 5,
    RUN_KEY = 1700000000,
    TASK_NS = 50000,
    EVENT_NS = 100
};

struct rank {
    struct fxt_writer writer;
    uint64_t number, rank_count, worker_count, task_count, name_count;
    uint64_t now_ns;
};

#define EVENT_WITH_TEXT(rank, code, text, ...)                                                     \
    fxt_write(&(rank)->writer, (rank)->now_ns += EVENT_NS, code, (uint64_t[]){ __VA_ARGS__ },      \
              sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t), text)
#define EVENT(rank, code, ...) EVENT_WITH_TEXT(rank, code, NULL, __VA_ARGS__)

static uint64_t handle_of(uint64_t index)
{
    return 0x555500000000 + index % HANDLE_COUNT * 0x800;
}

static void begin(struct rank *rank)
{
    EVENT(rank, 0x5122, 0, MAIN_THREAD);
    for (uint64_t worker = 0; worker < rank->worker_count; worker++) {
        EVENT(rank, 0x5100, 0x100, worker, worker, 0, worker, 1, FIRST_WORKER_THREAD + worker);
        EVENT(rank, 0x5101, FIRST_WORKER_THREAD + worker, worker);
    }
    EVENT(rank, 0x5201, rank->number, rank->rank_count, MPI_THREAD);
    EVENT(rank, 0x5203, rank->number, rank->rank_count, RUN_KEY, 0, MPI_THREAD);
    for (uint64_t i = 0; i < HANDLE_COUNT; i++) {
        EVENT_WITH_TEXT(rank, 0x517c, "V1024x8", handle_of(i), 8192, 8192, 0);
        EVENT(rank, 0x511e, handle_of(i), 2, i / 10, i % 10);
    }
}

static void submit(struct rank *rank, uint64_t task)
{
    for (uint64_t job = task * JOBS_PER_TASK + 1; job <= (task + 1) * JOBS_PER_TASK; job++) {
        EVENT(rank, 0x5172, MAIN_THREAD);
        EVENT(rank, 0x5173, MAIN_THREAD);
        EVENT(rank, 0x516e, MAIN_THREAD);
        for (uint64_t back = 1; back < job && back <= 2; back++)
            EVENT_WITH_TEXT(rank, 0x5113, "task", job - back, job, 0, 1);
        EVENT(rank, 0x511a, job, task / HANDLE_COUNT, -1, job, 0, 0, MAIN_THREAD);
        EVENT(rank, 0x516f, MAIN_THREAD);
    }
    EVENT(rank, 0x5106, 0, MAIN_THREAD);
}

static void execute(struct rank *rank, uint64_t task)
{
    uint64_t job = task * JOBS_PER_TASK + 1;
    uint64_t worker = task % rank->worker_count;
    uint64_t thread = FIRST_WORKER_THREAD + worker;
    char name[32];

    snprintf(name, sizeof name, "kernel_%llu", (unsigned long long)(task % rank->name_count));
    EVENT_WITH_TEXT(rank, 0x512b, name, job, MAIN_THREAD);
    EVENT(rank, 0x5104, job, 0, MAIN_THREAD);
    EVENT(rank, 0x5164, thread);
    EVENT(rank, 0x5105, job, 0, thread);
    EVENT(rank, 0x5165, thread);
    EVENT(rank, 0x5102, job, 0, worker, 0);
    for (uint64_t i = 0; i < 3; i++) {
        EVENT_WITH_TEXT(rank, 0x513f, "V1024x8", worker);
        EVENT(rank, 0x511b, job, handle_of(task + i), 8192, i ? 1 : 3);
    }
    EVENT(rank, 0x513e, 0, 24576, 0x1234abcd, 100, 0, worker, job);
    rank->now_ns += TASK_NS;
    EVENT_WITH_TEXT(rank, 0x5103, "cpu0_impl0", job, 24576, 0x1234abcd, worker, thread);
    EVENT(rank, 0x5109, 0, thread);
    EVENT(rank, 0x5110, 0, thread);
    EVENT(rank, 0x5125, job, thread);
}

static void exchange(struct rank *rank, uint64_t task)
{
    uint64_t job = task * JOBS_PER_TASK + 1;
    uint64_t next = (rank->number + 1) % rank->rank_count;
    uint64_t previous = (rank->number + rank->rank_count - 1) % rank->rank_count;
    uint64_t tag = task % HANDLE_COUNT;

    EVENT(rank, 0x5204, next, tag, 8192, MPI_THREAD);
    EVENT(rank, 0x5205, 0x100, next, tag, 8192, job + 1, handle_of(task), 0, MPI_THREAD);
    for (uint64_t other = job + 1; other < job + JOBS_PER_TASK; other++) {
        EVENT_WITH_TEXT(rank, 0x512b, "_starpu_data_acquire_cb_release", other, MPI_THREAD);
        EVENT(rank, 0x5123, 0, MPI_THREAD);
        EVENT(rank, 0x5124, 0, MPI_THREAD);
        EVENT(rank, 0x5125, other, MPI_THREAD);
        EVENT(rank, 0x5214, MPI_THREAD);
        EVENT(rank, 0x5215, MPI_THREAD);
    }
    EVENT(rank, 0x5127, 0, MPI_THREAD, 8192, handle_of(task + 1), 0);
    EVENT(rank, 0x5128, 0, MPI_THREAD, handle_of(task + 1), 8192);
    EVENT(rank, 0x512a, 0, 8192 * (tag + 1), MPI_THREAD);
    EVENT(rank, 0x520a, previous, tag, MPI_THREAD);
    EVENT(rank, 0x521b, previous, tag, job + 2, MPI_THREAD, handle_of(task + 1));
    EVENT(rank, 0x520b, previous, tag, MPI_THREAD);
}

static void end(struct rank *rank)
{
    for (uint64_t i = 0; i < HANDLE_COUNT; i++)
        EVENT(rank, 0x511f, handle_of(i));
    EVENT(rank, 0x5203, rank->number, rank->rank_count, RUN_KEY, 0, MPI_THREAD);
    EVENT(rank, 0x5202, rank->number, rank->rank_count, MPI_THREAD);
    for (uint64_t worker = 0; worker < rank->worker_count; worker++)
        EVENT(rank, 0x5117, 0x100, FIRST_WORKER_THREAD + worker);
}

static uint64_t count_from(const char *text)
{
    uint64_t count = strtoull(text, NULL, 10);

    if (count == 0)
        errx(2, "%s is not a count", text);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: generate FOLDER RANKS WORKERS TASKS NAMES");

    struct rank rank = { .writer.word_size = 8,
                         .rank_count = count_from(argv[2]),
                         .worker_count = count_from(argv[3]),
                         .task_count = count_from(argv[4]),
                         .name_count = count_from(argv[5]) };
    for (; rank.number < rank.rank_count; rank.number++) {
        char path[PATH_MAX];

        snprintf(path, sizeof path, "%s/prof_file_user_%d", argv[1], (int)rank.number);
        fxt_writer_open(&rank.writer, path);
        rank.now_ns = (rank.number % 7 + 1) * 1000000000000;
        begin(&rank);
        for (uint64_t task = 0; task < rank.task_count; task++) {
            submit(&rank, task);
            execute(&rank, task);
            exchange(&rank, task);
        }
        end(&rank);
        fxt_writer_close(&rank.writer);
    }
    return 0;
}
