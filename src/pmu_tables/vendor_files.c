/* Which files under TALLY_EVENT_PATH are this CPU's. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/guest/locks.h"
#include "base/text/text.h"
#include "os/files.h"
#include "pmu_tables/vendor_events.h"

enum {
    STANDARD_FILES_MAX = 16,
    PATTERN_MAX = 200,
    REPEATS_MAX = 4
};

/* The columns of mapfile.csv. The last three are Intel's. */
enum column {
    PATTERN,
    VERSION,
    FILE_NAME,
    EVENT_TYPE,
    CORE_TYPE,
    NATIVE_MODEL,
    CORE_ROLE,
    COLUMN_COUNT
};

struct search {
    struct vendor_events *events;
    const struct cores *cores;
    const struct core_kind *kind;
    unsigned folder_number;
    struct json_file standard[STANDARD_FILES_MAX];
    size_t standard_count;
};

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name + (name[0] == '/')) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static int add_file(struct search *search, const char *path)
{
    struct json_file file;
    int result = json_file_read(&file, path);

    if (result == 0)
        result = vendor_events_add(search->events, &file, search->cores, search->kind,
                                   search->standard, search->standard_count);
    json_file_free(&file);
    return result;
}

static int add_standard_file(struct search *search, const char *path)
{
    if (search->standard_count == STANDARD_FILES_MAX)
        return 0;

    int result = json_file_read(&search->standard[search->standard_count], path);
    search->standard_count += result == 0;
    return result;
}

/* Files of metrics are large, and have no events. A name that begins with a dot is not listed. */
static int for_each_file(struct search *search, const char *folder,
                         int (*add)(struct search *, const char *))
{
    struct name_list names;
    char path[PATH_MAX];
    int result = sys_list_at(&names, AT_FDCWD, folder);

    if (result < 0) {
        int error = fail_errno(-result, folder);

        return sys_ran_out(result) ? error : TALLY_EINVAL;
    }
    for (size_t i = 0; i < names.count && result == 0; i++) {
        const char *suffix = strrchr(names.names[i], '.');

        if (suffix && text_same(suffix, ".json") && !text_contains(names.names[i], "metric") &&
            join(path, folder, names.names[i]))
            result = add(search, path);
    }
    name_list_free(&names);
    return result;
}

/* ---- mapfile.csv ---- */

/* Each repetition operator can multiply the time and memory of regcomp(). Linux's files need only a
 * few small ones. */
static bool is_simple(const char *pattern)
{
    const char *counted = strchr(pattern, '{');
    size_t repeats = 0;

    for (const char *at = pattern; (at = strpbrk(at, "+*?{")); at++)
        repeats++;
    if (counted && (strcspn(counted, "}") > 2 || strchr(counted + 1, '{')))
        return false;
    return repeats <= REPEATS_MAX && strlen(pattern) <= PATTERN_MAX && !strchr(pattern, '\\');
}

/* A pattern is for the whole id, or on x86 for the id without its stepping. */
static int match(bool *is_match, const char *pattern, const char *id)
{
    char whole[PATTERN_MAX + 32];
    regex_t expression;

    if (!is_simple(pattern))
        return REG_BADPAT;
    snprintf(whole, sizeof whole, "^(%s)(-[0-9A-F]+)?$", pattern);

    int result = regcomp(&expression, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    if (result != 0)
        return result;
    *is_match = regexec(&expression, id, 0, NULL, 0) == 0;
    regfree(&expression);
    return 0;
}

static bool is_for_kind(char *const *columns, const struct core_kind *kind)
{
    static const char *const roles[][2] = { { "Core", "cpu_core" },
                                            { "Atom", "cpu_atom" },
                                            { "LowPower_Atom", "cpu_lowpower" } };

    if (!text_same(columns[EVENT_TYPE], "hybridcore"))
        return text_same(columns[EVENT_TYPE], "core") || text_after(columns[EVENT_TYPE], "uncore");
    for (size_t i = 0; i < LENGTH(roles); i++)
        if (text_same(columns[CORE_ROLE], roles[i][0]))
            return strcmp(kind->pmu, roles[i][1]) == 0;
    return false;
}

static void split(char *line, char **columns)
{
    static char nothing[] = "";

    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        char *column = line ? text_trim(strsep(&line, ",")) : nothing;
        size_t length = strlen(column);

        if (length >= 2 && column[0] == '"' && column[length - 1] == '"') {
            column[length - 1] = '\0';
            column++;
        }
        columns[i] = column;
    }
}

/* Intel's map names each file. Users often copy only some of them, into the map's own folder.
 * Linux's map names one folder, in the first row that matches. */
static int follow_row(struct search *search, const char *folder, char *const *columns,
                      bool *is_done)
{
    char path[PATH_MAX];
    bool is_file = text_contains(columns[FILE_NAME], ".json");
    const char *base = is_file ? strrchr(columns[FILE_NAME], '/') : NULL;
    bool exists = (base && join(path, folder, base)) || join(path, folder, columns[FILE_NAME]);

    *is_done = !is_file;
    if (!exists && !(is_file && text_after(columns[EVENT_TYPE], "uncore")))
        return fail(TALLY_EINVAL, "%s is missing, though mapfile.csv gives it for this CPU", path);
    if (!exists)
        return 0;
    return is_file ? add_file(search, path) : for_each_file(search, path, add_file);
}

static int follow_map(struct search *search, const char *folder, const char *map_path)
{
    char *text;
    int result = read_text_file(&text, map_path);
    char *rest = text;
    bool is_done = false;

    for (int number = 1; rest && result == 0 && !is_done; number++) {
        char *columns[COLUMN_COUNT];
        bool is_match = false;

        split(strsep(&rest, "\n"), columns);
        if (!*columns[PATTERN] || *columns[PATTERN] == '#' ||
            text_same(columns[PATTERN], "Family-model"))
            continue;
        if (!*columns[EVENT_TYPE])
            result =
                fail(TALLY_EINVAL, "%s:%d: it has fewer than four fields, with commas between them",
                     map_path, number);
        else if (match(&is_match, columns[PATTERN], search->kind->vendor_id) != 0)
            result = fail(TALLY_EINVAL, "%s:%d: '" NAME_FORMAT "' is no simple pattern for a CPU",
                          map_path, number, columns[PATTERN]);
        else if (is_match && is_for_kind(columns, search->kind))
            result = follow_row(search, folder, columns, &is_done);
    }
    free(text);
    return result;
}

/* ---- Folders ---- */

/* Intel names each file after its core, and its P-cores end in "cove". */
static int add_unmapped_file(struct search *search, const char *path)
{
    const char *name = strrchr(path, '/') + 1;

    if (!search->cores->is_hybrid)
        return add_file(search, path);
    search->kind = NULL;
    if (text_contains(name, "cove_"))
        search->kind = cores_find(search->cores, "cpu_core");
    else if (text_contains(name, "mont_") || text_contains(name, "wolf_"))
        search->kind = cores_find(search->cores, "cpu_atom");
    return add_file(search, path);
}

/* With no map, the folder is that of this CPU. Arm's common events are then two folders above it.
 */
static int search_unmapped(struct search *search, const char *folder)
{
    char inner[PATH_MAX];
    int result = 0;

    if (strcmp(search->kind->architecture, "arm64") == 0 &&
        join(inner, folder, "../../common-and-microarch.json") &&
        (result = add_standard_file(search, inner)) == 0 &&
        join(inner, folder, "../../recommended.json"))
        result = add_standard_file(search, inner);
    search->events->folder = search->folder_number;
    if (result == 0)
        result = for_each_file(search, join(inner, folder, "events") ? inner : folder,
                               add_unmapped_file);
    search->events->folder = 0;
    return result;
}

static int search_folder(struct search *search, const char *folder)
{
    const char *const below[][2] = { { ".", "" },
                                     { "", search->kind->architecture },
                                     { "arch/", search->kind->architecture } };
    char name[64];
    char inner[PATH_MAX];
    char map[PATH_MAX];

    for (size_t i = 0; i < LENGTH(below); i++) {
        snprintf(name, sizeof name, "%s%s", below[i][0], below[i][1]);
        if (i == 0)
            text_copy(inner, sizeof inner, folder);
        if ((i > 0 && !join(inner, folder, name)) || !join(map, inner, "mapfile.csv"))
            continue;

        bool has_standard = strcmp(search->kind->architecture, "arm64") == 0;
        int result = has_standard ? for_each_file(search, inner, add_standard_file) : 0;
        return result < 0 ? result : follow_map(search, inner, map);
    }
    return search_unmapped(search, folder);
}

static int read_all(struct vendor_events *events, const char *folders)
{
    char folder[PATH_MAX];
    const struct cores *cores;
    int result = cores_get(&cores);

    if (result < 0)
        return fail_errno(-result, "cannot tell which CPU this is");
    for (unsigned number = 1; *folders && result == 0; number++) {
        size_t length = strcspn(folders, ":");

        text_copy(folder, length < sizeof folder ? length + 1 : sizeof folder, folders);
        folders += length + (folders[length] == ':');
        for (size_t i = 0; length > 0 && i < cores->count && result == 0; i++) {
            struct search search = { events, cores, &cores->kinds[i], number };

            result = search_folder(&search, folder);
            while (search.standard_count > 0)
                json_file_free(&search.standard[--search.standard_count]);
        }
    }
    return result;
}

int vendor_events_get(const struct vendor_events **events)
{
    static struct vendor_events known = { .by_name.ignores_case = true };
    static bool is_known;
    const char *folders = secure_getenv("TALLY_EVENT_PATH");
    static const struct vendor_events none;
    int result = 0;

    *events = &none;
    if (!folders || !*folders)
        return 0;
    lock(LOCK_PFM);
    if (!is_known)
        result = read_all(&known, folders);
    if (result < 0)
        vendor_events_free(&known);
    is_known = result == 0;
    unlock(LOCK_PFM);
    if (result == 0)
        *events = &known;
    return result;
}
