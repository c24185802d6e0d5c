#include "analysis/compare/run_list.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command/log.h"
#include "recording/format.h"
#include "trace/read/inputs.h"

/* Whether tally record has begun a run in the folder. */
static bool is_claimed(const char *folder)
{
    char *claim = must_format("%s/" RECORDING_CLAIM_FILE, folder);
    bool exists = access(claim, F_OK) == 0;

    free(claim);
    return exists;
}

static void add_runs_in_folder(struct buffer *paths, const char *folder)
{
    struct buffer all = paths_in_folder(folder);

    BUFFER_FOR_EACH (char *, path, &all)
        if (inputs_folder_has_run(*path) || is_claimed(*path))
            BUFFER_ADD(paths, char *, must_have(strdup(*path)));
    paths_free(&all);
}

static size_t count_runs(const char *folder)
{
    struct buffer paths = { 0 };

    add_runs_in_folder(&paths, folder);

    size_t count = BUFFER_COUNT(&paths, char *);
    paths_free(&paths);
    return count;
}

size_t count_runs_in_folder(const char *path)
{
    return inputs_folder_has_run(path) ? 0 : count_runs(path);
}

size_t count_runs_beside_files(const char *path)
{
    return inputs_folder_has_files(path) ? count_runs(path) : 0;
}

bool run_list_add(struct buffer *paths, const char *path)
{
    size_t first = BUFFER_COUNT(paths, char *);

    if (!inputs_folder_has_run(path))
        add_runs_in_folder(paths, path);
    for (size_t i = first; i < BUFFER_COUNT(paths, char *); i++) {
        const char *repeat = BUFFER_ITEMS(paths, char *)[i];

        if (!inputs_folder_has_run(repeat))
            return !log_error("%s is a run that has no rank's file; record it again, or remove "
                              "the folder",
                              repeat);
    }
    if (BUFFER_COUNT(paths, char *) == first)
        BUFFER_ADD(paths, char *, must_have(strdup(path)));
    return true;
}

bool run_list_is_distinct(char *const *paths, size_t count)
{
    struct stat *files = must_have(calloc(count + 1, sizeof *files));
    bool is_distinct = true;

    for (size_t i = 0; i < count && is_distinct; i++) {
        /* Reading it will say what is wrong. */
        if (stat(paths[i], &files[i]) < 0)
            continue;
        for (size_t other = 0; other < i && is_distinct; other++) {
            is_distinct =
                files[other].st_dev != files[i].st_dev || files[other].st_ino != files[i].st_ino;
            if (!is_distinct)
                log_error("%s and %s are the same run; name each repeat once", paths[other],
                          paths[i]);
        }
    }
    free(files);
    return is_distinct;
}
