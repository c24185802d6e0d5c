#include "trace/read/starpu/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/progress.h"
#include "base/thread_pool.h"
#include "trace/read/fxt_scan.h"
#include "trace/read/reader.h"

enum {
    /* Each may hold a descriptor, and a decompressor's window. */
    SURVEYORS_MAX = 32
};

/* ---- Surveying ---- */

struct survey_job {
    struct run *run;
    struct spool *spool;
    _Atomic size_t next;
};

static void *survey_some(void *argument)
{
    struct survey_job *job = argument;

    for (size_t i = job->next++; i < job->run->file_count; i = job->next++)
        survey_file(&job->run->files[i], job->spool);
    return NULL;
}

static void survey_all(struct run *run, struct spool *spool, size_t thread_count)
{
    struct survey_job job = { run, spool };
    uint64_t byte_count = 0;
    struct stat status;

    for (size_t i = 0; i < run->file_count; i++)
        if (stat(run->files[i].file.input.path, &status) == 0)
            byte_count += (uint64_t)status.st_size;
    if (thread_count > run->file_count)
        thread_count = run->file_count;
    progress_begin("Scanning", byte_count);
    thread_pool_run(thread_count < SURVEYORS_MAX ? thread_count : SURVEYORS_MAX, survey_some, &job);
    progress_end();
}

/* ---- Telling whether the files are one run ---- */

static const char *path_of(const struct survey *survey)
{
    return survey->file.input.path;
}

static bool is_damaged(const struct survey *survey)
{
    const struct fxt_file *file = &survey->file;

    return file->gap_count > 0 || file->input.size < file->events_end;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct survey *a = left;
    const struct survey *b = right;

    if (a->has_rank != b->has_rank)
        return a->has_rank ? -1 : 1;
    if (a->has_rank && a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return strcmp(path_of(a), path_of(b));
}

static bool are_all_readable(const struct run *run)
{
    bool is_right = true;

    for (size_t i = 0; i < run->file_count; i++) {
        const struct survey *survey = &run->files[i];

        if (!survey->is_readable) {
            log_error("%s: %s", path_of(survey), survey->file.input.problem);
            is_right = false;
        } else if (i > 0 && !survey->has_rank &&
                   strcmp(path_of(survey), path_of(survey - 1)) == 0) {
            log_error("%s is given twice", path_of(survey));
            is_right = false;
        } else if (run->has_ranks && !survey->has_rank && !is_damaged(survey)) {
            log_error("%s: has no MPI rank, so these are files of different runs; convert each run "
                      "by itself",
                      path_of(survey));
            is_right = false;
        }
    }
    return is_right;
}

static bool are_one_run(const struct run *run)
{
    const struct survey *keyed = NULL;

    for (size_t i = 0; i < run->rank_count; i++) {
        const struct survey *survey = &run->files[i];
        const struct survey *stranger = NULL;

        if (!keyed && survey->has_run_key)
            keyed = survey;
        if (survey->has_run_key && survey->run_key != keyed->run_key)
            stranger = keyed;
        if (survey->world_size != run->files[0].world_size)
            stranger = &run->files[0];
        if (stranger) {
            log_error("%s and %s are of different runs; convert each run by itself",
                      path_of(stranger), path_of(survey));
            return false;
        }
    }
    return true;
}

static bool has_each_rank_once(const struct run *run)
{
    for (size_t i = 1; i < run->rank_count; i++) {
        const struct survey *survey = &run->files[i];

        if (survey->rank == survey[-1].rank) {
            log_error("rank %d is given twice: %s and %s", survey->rank, path_of(survey - 1),
                      path_of(survey));
            return false;
        }
    }
    return true;
}

/* ---- Clocks ---- */

/* Each barrier is put where the rank that took longest to reach it has it. */
static void align_clocks(struct run *run)
{
    int64_t first_ns = 0;
    int64_t second_ns = 0;

    for (size_t i = 0; i < run->rank_count; i++) {
        const struct clock_map *clock = &run->files[i].clock;

        if (!run->files[i].has_lost_first_barrier && clock->first_barrier_ns > first_ns)
            first_ns = clock->first_barrier_ns;
        if (run->files[i].barrier_count == 2 && clock->second_barrier_ns > second_ns)
            second_ns = clock->second_barrier_ns;
    }
    for (size_t i = 0; i < run->rank_count; i++) {
        struct clock_map *clock = &run->files[i].clock;
        int64_t own_span_ns = clock->second_barrier_ns - clock->first_barrier_ns;

        if (run->files[i].has_lost_first_barrier && second_ns == 0)
            run->files[i].barrier_count = 0;
        else if (run->files[i].has_lost_first_barrier)
            clock->offset_ns = second_ns - clock->second_barrier_ns;
        else if (run->files[i].barrier_count > 0)
            clock->offset_ns = first_ns - clock->first_barrier_ns;
        if (run->files[i].barrier_count == 2 && second_ns > first_ns)
            clock->drift = (double)(second_ns - first_ns - own_span_ns) / (double)own_span_ns;
    }
}

bool run_open(struct run *run, char *const *paths, size_t path_count, struct spool *spool,
              size_t thread_count)
{
    *run = (struct run){ .files = must_have(calloc(path_count, sizeof *run->files)),
                         .file_count = path_count,
                         .has_ranks = path_count > 1 };
    for (size_t i = 0; i < path_count; i++)
        run->files[i].file.input = (struct input){ .path = paths[i], .fd = -1 };
    survey_all(run, spool, thread_count);
    qsort(run->files, path_count, sizeof *run->files, compare_ranks);
    if (!are_all_readable(run))
        return false;

    for (size_t i = 0; i < path_count; i++)
        if (run->has_ranks ? run->files[i].has_rank : run->files[i].file.stretches.length > 0)
            run->rank_count++;
    if (run->rank_count == 0) {
        run_report(run, &(bool){ false });
        log_error("nothing is left to convert");
        return false;
    }
    if (!are_one_run(run) || !has_each_rank_once(run))
        return false;
    align_clocks(run);
    return true;
}

static int compare_with_rank(const void *rank, const void *survey)
{
    return COMPARE(*(const int *)rank, ((const struct survey *)survey)->rank);
}

bool run_has_rank(const struct run *run, int rank)
{
    return bsearch(&rank, run->files, run->rank_count, sizeof *run->files, compare_with_rank);
}

/* ---- Reporting ---- */

static bool report_missing_ranks(const struct run *run)
{
    int *ranks = must_have(calloc(run->rank_count, sizeof *ranks));

    for (size_t i = 0; i < run->rank_count; i++)
        ranks[i] = run->files[i].rank;

    bool lacks_some = run->files[0].has_rank &&
                      warn_of_missing_ranks(ranks, run->rank_count, run->files[0].world_size) > 0;
    free(ranks);
    return lacks_some;
}

bool run_report(const struct run *run, bool *is_partial)
{
    const struct survey *unfinished = NULL;
    size_t unfinished_count = 0;
    bool is_whole = true;

    for (size_t i = 0; i < run->file_count; i++) {
        const struct survey *survey = &run->files[i];

        if (fxt_report_damage(&survey->file))
            is_whole = false;
        else if (survey->is_unfinished && unfinished_count++ == 0)
            unfinished = survey;
        if (run->has_ranks && !survey->has_rank)
            log_error("%s: left out, since the event that gives its rank is lost", path_of(survey));
        else if (run->has_ranks && survey->barrier_count == 0)
            log_warning("%s lacks its barrier, so its clock is not aligned with the others",
                        path_of(survey));
    }
    if (unfinished_count == 1)
        log_note("%s ends before its workers do: the run was killed, or StarPU was not shut down",
                 path_of(unfinished));
    else if (unfinished)
        log_note("%s and %zu more end before their workers do: the run was killed, or StarPU "
                 "was not shut down",
                 path_of(unfinished), unfinished_count - 1);

    bool lacks_ranks = run->rank_count > 0 && !run->is_one_rank_enough && report_missing_ranks(run);
    *is_partial = lacks_ranks || !is_whole || unfinished;
    return is_whole;
}

void run_close(struct run *run)
{
    for (size_t i = 0; i < run->file_count; i++)
        fxt_close(&run->files[i].file);
    free(run->files);
}
