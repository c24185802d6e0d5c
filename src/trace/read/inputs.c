#include "trace/read/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command/log.h"
#include "base/containers/put.h"
#include "recording/format.h"

static const struct input_format *const formats[] = {
#define ADDRESS(name) &name##_format,
    INPUT_FORMATS(ADDRESS)
#undef ADDRESS
};

/* NULL if no format has files of such a name. */
static const struct input_format *format_of_name(const char *name)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (fnmatch(formats[i]->name_pattern, name, FNM_PERIOD | FNM_EXTMATCH) == 0)
            return formats[i];
    return NULL;
}

bool is_recording_name(const char *name)
{
    return format_of_name(name) == &recording_format;
}

/* A pipe can be read only once, so its first bytes are not looked at. */
static const struct input_format *format_of_file(const char *path, bool is_plain_file)
{
    const struct input_format *format = format_of_name(basename(path));
    int fd = is_plain_file && !format ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char head[64] = "";

    if (fd >= 0) {
        if (read(fd, head, sizeof head - 1) < 0)
            head[0] = '\0';
        close(fd);
    }
    for (size_t i = 0; !format && i + 1 < LENGTH(formats); i++)
        if (formats[i]->recognises(path, head))
            format = formats[i];
    return format ? format : formats[LENGTH(formats) - 1];
}

/* Takes `path` over. */
static bool add_file(struct inputs *inputs, char *path, const struct input_format *format)
{
    BUFFER_ADD(&inputs->paths, char *, path);
    if (!inputs->format)
        inputs->format = format;
    return format == inputs->format ||
           !log_error("%s is %s, but %s is %s; name the files of one run",
                      *BUFFER_ITEMS(&inputs->paths, char *), inputs->format->description, path,
                      format->description);
}

/* ---- Folders ---- */

static int is_input_name(const struct dirent *entry)
{
    return format_of_name(entry->d_name) != NULL;
}

/* The result is to be freed. */
static char *path_in(const char *folder, const char *name)
{
    return must_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

struct buffer paths_in_folder(const char *folder)
{
    struct buffer paths = { 0 };
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);

    for (int i = 0; i < count; i++) {
        BUFFER_ADD(&paths, char *, path_in(folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return paths;
}

/* NULL if the folder has none that a format puts its files in. The result is to be freed. */
static char *find_subfolder(const char *folder)
{
    for (size_t i = 0; i < LENGTH(formats); i++) {
        char *path = formats[i]->subfolder ? path_in(folder, formats[i]->subfolder) : NULL;

        if (path && access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

/* ---- A folder for each host ---- */

enum folder_kind {
    FOLDER_OF_NO_RUN,
    FOLDER_OF_NEW_RANKS,
    FOLDER_OF_OTHER_RUN
};

/* `ranks` is the set of those in the folders so far. */
static enum folder_kind look_into(const char *folder, struct id_map *ranks)
{
    DIR *entries = opendir(folder);
    bool has_ranks = false, has_known_rank = false, has_other = false;

    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        char *name = entry->d_name;

        if (is_recording_name(name)) {
            /* Without the suffix, since only some may be compressed */
            has_known_rank |= !id_map_add(ranks, id_mix_text(1, strsep(&name, ".")));
            has_ranks = true;
        } else {
            has_other |= format_of_name(name) || strcmp(name, RECORDING_CLAIM_FILE) == 0;
        }
    }
    if (entries)
        closedir(entries);
    if (has_ranks)
        return has_known_rank ? FOLDER_OF_OTHER_RUN : FOLDER_OF_NEW_RANKS;
    return has_other ? FOLDER_OF_OTHER_RUN : FOLDER_OF_NO_RUN;
}

/* The folders in it that have one recording's ranks between them, for paths_free(). Repeats look
 * alike, but have the same ranks. */
static struct buffer find_hosts_folders(const char *folder)
{
    struct buffer all = paths_in_folder(folder);
    struct buffer paths = { 0 };
    struct id_map ranks = { 0 };
    bool is_one_run = true;

    BUFFER_FOR_EACH (char *, path, &all) {
        enum folder_kind kind = is_one_run ? look_into(*path, &ranks) : FOLDER_OF_NO_RUN;

        is_one_run &= kind != FOLDER_OF_OTHER_RUN;
        if (kind == FOLDER_OF_NEW_RANKS)
            BUFFER_ADD(&paths, char *, must_have(strdup(*path)));
    }
    paths_free(&all);
    id_map_free(&ranks);
    if (!is_one_run)
        paths_free(&paths);
    return paths;
}

/* Where the files are of a folder that has none itself. The result is for paths_free(). */
static struct buffer find_inner_folders(const char *folder)
{
    struct buffer paths = { 0 };
    char *subfolder = find_subfolder(folder);

    if (!subfolder)
        return find_hosts_folders(folder);
    BUFFER_ADD(&paths, char *, subfolder);
    return paths;
}

/* ---- Adding ---- */

static void log_empty_folder(const char *folder)
{
    struct buffer names = { 0 };

    for (size_t i = 0; i < LENGTH(formats); i++) {
        const char *separator = i + 1 < LENGTH(formats) ? ", " : " or ";

        put_format(&names, "%s%s", i ? separator : "", formats[i]->name_example);
    }
    log_error("%s has no file named %.*s: no trace, recording or report of PAPI's. StarPU writes "
              "its traces if STARPU_FXT_TRACE=1, into STARPU_FXT_PREFIX or else /tmp",
              folder, (int)names.length, names.bytes);
    buffer_free(&names);
}

static bool add_path(struct inputs *inputs, const char *path);

static bool add_inner_folders(struct inputs *inputs, const char *folder)
{
    struct buffer inner = find_inner_folders(folder);
    bool is_added = inner.length > 0;

    if (!is_added)
        log_empty_folder(folder);
    BUFFER_FOR_EACH (char *, path, &inner)
        is_added = is_added && add_path(inputs, *path);
    paths_free(&inner);
    return is_added;
}

/* In the order of their numbers, so that under mpirun each process gets successive ranks. */
static bool add_folder(struct inputs *inputs, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_input_name, versionsort);
    bool is_well = true;

    if (count < 0)
        return !log_error("%s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        is_well = is_well && add_file(inputs, path_in(folder, name), format_of_name(name));
        free(entries[i]);
    }
    free(entries);
    return count == 0 ? add_inner_folders(inputs, folder) : is_well;
}

bool inputs_folder_has_files(const char *folder)
{
    DIR *entries = opendir(folder);
    const struct dirent *entry;

    if (!entries)
        return false;
    while ((entry = readdir(entries)) && !is_input_name(entry))
        continue;

    bool has_files = entry != NULL;
    closedir(entries);
    return has_files;
}

bool inputs_folder_has_run(const char *folder)
{
    if (inputs_folder_has_files(folder))
        return true;
    if (!*folder)
        return false;

    struct buffer inner = find_inner_folders(folder);
    bool has_run = inner.length > 0 && inputs_folder_has_run(*BUFFER_ITEMS(&inner, char *));
    paths_free(&inner);
    return has_run;
}

static bool add_path(struct inputs *inputs, const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return !log_error("%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_folder(inputs, path);
    return add_file(inputs, must_have(strdup(path)), format_of_file(path, S_ISREG(status.st_mode)));
}

bool inputs_add(struct inputs *inputs, const char *path)
{
    BUFFER_ADD(&inputs->names, char *, must_have(strdup(path)));
    return add_path(inputs, path);
}

void paths_free(struct buffer *paths)
{
    BUFFER_FOR_EACH (char *, path, paths)
        free(*path);
    buffer_free(paths);
}

void inputs_free(struct inputs *inputs)
{
    paths_free(&inputs->paths);
    paths_free(&inputs->names);
}

const struct input_format *input_format_of_key(const char *key)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (strcmp(formats[i]->key, key) == 0)
            return formats[i];
    return NULL;
}

void input_format_describe(const struct input_format *format, struct trace *trace)
{
    trace->format = format->key;
    trace->format_title = format->title;
    trace->topics = format->topics;
    trace->has_times = format->has_times;
    trace->has_tasks = format->has_tasks;
    trace->has_counters = format->has_counters;
}
