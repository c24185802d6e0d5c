/* Puts this process's report into papi_hl_output, which only ever holds one run's.
 *
 * A run is the ranks of one launch, or else one process and those that it has forked. Its files
 * name it, where there can be several. Without a launcher's id for the job, a file is another
 * run's if it is older than this process. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "os/launcher.h"
#include "papi/regions.h"

#define OUTPUT "papi_hl_output"

enum {
    PATH_SIZE = PATH_MAX + 128,
    NAME_SIZE = 64,
    TRIES_MAX = 3000,
    LOCK_LIFE_S = 10
};

static uint64_t start_ns;
static pid_t first_process;
static atomic_bool has_family;
static bool is_forked;

struct saving {
    const char *base;
    char output[PATH_SIZE];
    char staging[PATH_SIZE]; /* a private folder that holds the file until it is whole */
    int staging_fd;
    char file[NAME_SIZE];
    char run[NAME_SIZE]; /* or "" */
    bool is_launched;
    bool has_rank; /* a forked child is part of a launch, but no rank */
};

void region_folder_note_start(void)
{
    start_ns = clock_ns(CLOCK_REALTIME);
    first_process = getpid();
}

void region_folder_note_fork(bool is_child)
{
    has_family = true;
    is_forked |= is_child;
}

/* ---- Who this is ---- */

/* With no rank, a number that no rank is likely to have. */
static void name_file(struct saving *saving, uint64_t rank, unsigned attempt)
{
    enum {
        FIRST_FREE = 100000,
        FREE_COUNT = 900000
    };

    if (!saving->has_rank)
        rank = FIRST_FREE + ((unsigned)getpid() + attempt) % FREE_COUNT;
    snprintf(saving->file, sizeof saving->file, "rank_%06" PRIu64 ".json", rank);
}

static void identify(struct saving *saving)
{
    struct launch launch = launch_find();

    saving->is_launched = launch.has_rank;
    saving->has_rank = launch.has_rank && !is_forked;
    name_file(saving, (uint64_t)launch.rank, 0);
    if (launch.job)
        snprintf(saving->run, sizeof saving->run, "job-%016" PRIx64, launch.job);
    else if (!launch.has_rank && has_family)
        snprintf(saving->run, sizeof saving->run, "process-%d-%" PRIu64, first_process, start_ns);
}

/* ---- Whose the folder is ---- */

static bool file_is_of_this_run(const struct saving *saving, int folder, const char *name)
{
    char head[256] = "";
    char line[2 * NAME_SIZE];
    struct stat status;
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_read = fd >= 0 && fstat(fd, &status) == 0 && read(fd, head, sizeof head - 1) >= 0;

    if (fd >= 0)
        close(fd);
    snprintf(line, sizeof line, "\"run\":\"%s\"", saving->run);
    if (!is_read || saving->run[0])
        return is_read && strstr(head, line);
    return saving->is_launched && !strstr(head, "\"run\":") &&
           timespec_ns(status.st_mtim) > start_ns;
}

/* A folder's files are all of one run, so one of them tells. */
static bool folder_is_of_this_run(const struct saving *saving, int folder)
{
    int copy = openat(folder, ".", O_RDONLY | O_CLOEXEC);
    DIR *entries = copy < 0 ? NULL : fdopendir(copy);
    const struct dirent *entry = NULL;

    while (entries && (entry = readdir(entries)) && !text_after(entry->d_name, "rank_"))
        continue;

    bool is_ours = entry && file_is_of_this_run(saving, folder, entry->d_name);
    if (entries)
        closedir(entries);
    return is_ours && !(saving->has_rank && faccessat(folder, saving->file, F_OK, 0) == 0);
}

static bool rename_with_date(const struct saving *saving, const struct stat *status)
{
    char date[32];
    char path[PATH_SIZE + NAME_SIZE];
    struct tm when;

    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&status->st_mtime, &when));
    for (int copy = 0; copy < TRIES_MAX; copy++) {
        snprintf(path, sizeof path, copy ? "%s-%s-%d" : "%s-%s", saving->output, date, copy);
        if (access(path, F_OK) < 0)
            return rename(saving->output, path) == 0;
    }
    return false;
}

/* Every rank may find the same old folder, and only one may move it. mkdir() is a lock that works
 * on every cluster's file system. False if it cannot be moved. */
static bool move_aside(const struct saving *saving, int folder)
{
    char lock[PATH_SIZE];
    struct stat judged;
    struct stat present;
    bool is_possible = true;

    snprintf(lock, sizeof lock, "%s/." OUTPUT ".lock", saving->base);
    if (mkdir(lock, 0777) < 0) {
        if (errno != EEXIST)
            return false;
        if (stat(lock, &present) == 0 && time(NULL) - present.st_mtime > LOCK_LIFE_S)
            rmdir(lock);
        usleep(10000);
        return true;
    }
    if (fstat(folder, &judged) == 0 && stat(saving->output, &present) == 0 &&
        judged.st_ino == present.st_ino)
        is_possible = rename_with_date(saving, &present);
    rmdir(lock);
    return is_possible;
}

static bool join(struct saving *saving, int folder)
{
    char staged[NAME_SIZE];

    text_copy(staged, sizeof staged, saving->file);
    for (unsigned attempt = 1; faccessat(folder, saving->file, F_OK, 0) == 0 && !saving->has_rank;)
        name_file(saving, 0, attempt++);
    if (renameat(saving->staging_fd, staged, folder, saving->file) < 0)
        return false;
    rmdir(saving->staging);
    return true;
}

/* The folder appears with its first file in it, so nobody finds it without an owner. */
static bool publish(struct saving *saving)
{
    bool may_go_on = true;

    for (int try = 0; try < TRIES_MAX && may_go_on; try++) {
        if (rename(saving->staging, saving->output) == 0)
            return true;

        int folder = open(saving->output, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (folder < 0) {
            may_go_on = errno == ENOENT;
            continue;
        }

        bool is_ours = folder_is_of_this_run(saving, folder);
        may_go_on = is_ours ? join(saving, folder) : move_aside(saving, folder);
        close(folder);
        if (is_ours)
            return may_go_on;
    }
    return false;
}

/* ---- Saving ---- */

/* mkdtemp() would leave the folder closed to others, whatever the umask. */
static FILE *stage(struct saving *saving)
{
    snprintf(saving->staging, sizeof saving->staging, "%s/." OUTPUT "-%d-%" PRIu64, saving->base,
             getpid(), clock_ns(CLOCK_REALTIME));
    if (mkdir(saving->staging, 0777) < 0)
        return NULL;
    saving->staging_fd = open(saving->staging, O_RDONLY | O_CLOEXEC);

    int fd = openat(saving->staging_fd, saving->file, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

static void save(struct saving *saving, const struct region_settings *settings)
{
    FILE *file = stage(saving);
    long count =
        file ? region_report_write(file, settings, saving->run[0] ? saving->run : NULL) : 0;
    bool is_written = file && !(ferror(file) | fclose(file));

    if (count < 0)
        region_warn("the report is incomplete: %s\n", tally_last_error());
    if (!is_written)
        region_warn("cannot write the report in %s: %s\n", saving->base, strerror(errno));
    if (!is_written || count == 0) {
        unlinkat(saving->staging_fd, saving->file, 0);
        rmdir(saving->staging);
    } else if (!publish(saving)) {
        region_warn("cannot replace %s, so the report is in %s\n", saving->output, saving->staging);
    }
    if (saving->staging_fd >= 0)
        close(saving->staging_fd);
}

void region_folder_save(const struct region_settings *settings)
{
    struct saving saving = { .base = settings->folder, .staging_fd = -1 };

    identify(&saving);
    snprintf(saving.output, sizeof saving.output, "%s/" OUTPUT, saving.base);
    if (saving.base[0])
        save(&saving, settings);
    if (!saving.base[0] || region_setting_is_on("PAPI_REPORT")) {
        puts("\n\nPAPI-HL Output:");
        region_report_write(stdout, settings, NULL);
        fflush(stdout);
    }
}
