#include "trace/read/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "recording/format.h"

#define PAPI_FOLDER "papi_hl_output"

static const struct {
    const char *pattern;
    const char *description;
    struct reader *(*open)(const struct reading_request *request);
} origins[ORIGIN_COUNT] = {
    [ORIGIN_STARPU] = { "prof_file_*", "a StarPU trace", starpu_open },
    [ORIGIN_RECORDING] = { "*" RECORDING_SUFFIX "?(.gz|.zst)", "a recording",
                           recording_reader_open },
    [ORIGIN_PAPI] = { "rank_@(*.json|[[:alnum:]][[:alnum:]][[:alnum:]]+([[:alnum:]]))",
                      "a report of PAPI's regions", papi_hl_open },
};

/* ORIGIN_COUNT if it is none of theirs. */
static enum origin origin_of_name(const char *name)
{
    enum origin origin = 0;

    while (origin < ORIGIN_COUNT &&
           fnmatch(origins[origin].pattern, name, FNM_PERIOD | FNM_EXTMATCH) != 0)
        origin++;
    return origin;
}

bool is_recording_name(const char *name)
{
    return origin_of_name(name) == ORIGIN_RECORDING;
}

/* A pipe can be read only once, and goes by its name. */
static enum origin origin_of_file(const char *path, bool is_plain_file)
{
    enum origin named = origin_of_name(basename(path));
    char head[sizeof RECORDING_MAGIC] = "";
    int fd = is_plain_file && named == ORIGIN_COUNT ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0)
        return named == ORIGIN_COUNT ? ORIGIN_STARPU : named;

    bool is_read = read(fd, head, sizeof head - 1) > 0;
    close(fd);
    if (is_read && strcmp(head, RECORDING_MAGIC) == 0)
        return ORIGIN_RECORDING;
    return fnmatch("*.json", path, 0) == 0 ? ORIGIN_PAPI : ORIGIN_STARPU;
}

/* Takes `path` over. */
static bool add_file(struct inputs *inputs, char *path, enum origin origin)
{
    bool is_alike = inputs->paths.length == 0 || origin == inputs->origin;

    BUFFER_ADD(&inputs->paths, char *, path);
    if (is_alike)
        inputs->origin = origin;
    else
        log_error("%s is %s, but %s is %s; name the files of one run",
                  *BUFFER_ITEMS(&inputs->paths, char *), origins[inputs->origin].description, path,
                  origins[origin].description);
    return is_alike;
}

static int is_input_name(const struct dirent *entry)
{
    return origin_of_name(entry->d_name) != ORIGIN_COUNT;
}

static bool add_empty_folder(struct inputs *inputs, const char *folder, const char *slash)
{
    char *inner = must_format("%s%s" PAPI_FOLDER, folder, slash);
    bool is_added = false;

    if (access(inner, F_OK) == 0)
        is_added = inputs_add(inputs, inner);
    else
        log_error("%s has no file named prof_file_*, rank-*" RECORDING_SUFFIX " or rank_*: no "
                  "trace, recording or report of PAPI's. StarPU writes its traces if "
                  "STARPU_FXT_TRACE=1, into STARPU_FXT_PREFIX or else /tmp",
                  folder);
    free(inner);
    return is_added;
}

static bool add_folder(struct inputs *inputs, const char *folder)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **entries;
    int count = scandir(folder, &entries, is_input_name, alphasort);
    bool is_well = true;

    if (count < 0) {
        log_error("%s: %s", folder, strerror(errno));
        return false;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        is_well = is_well && add_file(inputs, must_format("%s%s%s", folder, slash, name),
                                      origin_of_name(name));
        free(entries[i]);
    }
    free(entries);
    return count == 0 ? add_empty_folder(inputs, folder, slash) : is_well;
}

bool inputs_add(struct inputs *inputs, const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0) {
        log_error("%s: %s", path, strerror(errno));
        return false;
    }
    if (S_ISDIR(status.st_mode))
        return add_folder(inputs, path);
    return add_file(inputs, must_have(strdup(path)), origin_of_file(path, S_ISREG(status.st_mode)));
}

void inputs_free(struct inputs *inputs)
{
    BUFFER_FOR_EACH (char *, path, &inputs->paths)
        free(*path);
    buffer_free(&inputs->paths);
}

struct reader *inputs_open(const struct inputs *inputs, struct reading_request request)
{
    request.paths = BUFFER_ITEMS(&inputs->paths, char *);
    request.path_count = BUFFER_COUNT(&inputs->paths, char *);
    request.trace->origin = inputs->origin;
    return origins[inputs->origin].open(&request);
}
