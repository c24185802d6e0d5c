#include "analysis/compare/run_list.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/command/log.h"
#include "trace/read/inputs.h"

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_runs_in_folder(struct buffer *paths, const char *folder)
{
    struct dirent **entries = NULL;
    int count =
        inputs_folder_has_run(folder) ? 0 : scandir(folder, &entries, is_visible, versionsort);

    for (int i = 0; i < count; i++) {
        char *path = must_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                                 entries[i]->d_name);

        if (inputs_folder_has_run(path))
            BUFFER_ADD(paths, char *, path);
        else
            free(path);
        free(entries[i]);
    }
    free(entries);
}

size_t count_runs_in_folder(const char *path)
{
    struct buffer paths = { 0 };

    add_runs_in_folder(&paths, path);

    size_t count = BUFFER_COUNT(&paths, char *);
    run_list_free(&paths);
    return count;
}

void run_list_add(struct buffer *paths, const char *path)
{
    size_t length = paths->length;

    add_runs_in_folder(paths, path);
    if (paths->length == length)
        BUFFER_ADD(paths, char *, must_have(strdup(path)));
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

void run_list_free(struct buffer *paths)
{
    BUFFER_FOR_EACH (char *, path, paths)
        free(*path);
    buffer_free(paths);
}
