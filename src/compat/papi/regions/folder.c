/* Puts this process's report into papi_hl_output, which only ever holds one run's.
 *
 * A run is the ranks of one launch, or else one process and those that it has forked. Its files
 * name it, where there can be several. Without a launcher's id for the job, a file is another
 * run's if it was written before this process began. The file itself says when that was, since a
 * file system's times may be whole seconds, and of another machine's clock. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "compat/papi/regions/layout.h"
#include "os/files.h"
#include "os/guest_file.h"
#include "os/launcher.h"
#include "os/pages.h"

#define OUTPUT "papi_hl_output"
#define WRITTEN_KEY "written_nsec"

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

/* The report's stream is made beforehand, since fopen() uses malloc(). */
static struct {
    FILE *stream;
    struct guest_file file;
    uint64_t size;
    int error;
    char buffer[1 << 16];
} report;

struct saving {
    const char *base;
    char output[PATH_SIZE];
    char staging[PATH_SIZE]; /* a private folder that holds the file until it is whole */
    int staging_fd;
    char file[NAME_SIZE];
    struct region_origin origin;
    bool goes_by_time;
    bool has_rank; /* a forked child belongs to the launch, but is not a rank */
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

static ssize_t write_report(void *unused, const char *bytes, size_t size)
{
    int result = guest_file_write(&report.file, bytes, size, report.size);

    (void)unused;
    report.size += size;
    report.error = report.error ? report.error : -result;
    return result < 0 ? 0 : (ssize_t)size;
}

bool region_folder_prepare(void)
{
    tzset();
    if (report.stream)
        return true;
    report.stream = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_report });
    return report.stream &&
           setvbuf(report.stream, report.buffer, _IOFBF, sizeof report.buffer) == 0;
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
    snprintf(saving->file, sizeof saving->file, region_layout()->file_name, (int)rank);
}

static void identify(struct saving *saving)
{
    struct launch launch = launch_find();

    saving->goes_by_time = launch.has_rank && !launch.job;
    saving->has_rank = launch.has_rank && !is_forked;
    name_file(saving, (uint64_t)launch.rank, 0);

    struct region_origin *origin = &saving->origin;
    if (saving->goes_by_time)
        snprintf(origin->value, sizeof origin->value, "%" PRIu64, clock_ns(CLOCK_REALTIME));
    else if (launch.job)
        snprintf(origin->value, sizeof origin->value, "job-%016" PRIx64, launch.job);
    else if (has_family)
        snprintf(origin->value, sizeof origin->value, "process-%d-%" PRIu64, first_process,
                 start_ns);
    if (origin->value[0])
        origin->key = saving->goes_by_time ? WRITTEN_KEY : "run";
}

/* ---- Whose the folder is ---- */

static bool file_is_of_this_run(const struct saving *saving, int folder, const char *name)
{
    static const char WRITTEN[] = "\"" WRITTEN_KEY "\":\"";
    char head[256] = "";
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_read = fd >= 0 && read(fd, head, sizeof head - 1) >= 0;
    const char *written = strstr(head, WRITTEN);

    if (fd >= 0)
        close(fd);
    if (saving->goes_by_time)
        return written && strtoull(written + strlen(WRITTEN), NULL, 10) > start_ns;
    return is_read && saving->origin.key && strstr(head, saving->origin.value);
}

static int take_rank_file(const char *name, void *found)
{
    if (!text_after(name, "rank_"))
        return 0;
    text_copy(found, NAME_SIZE, name);
    return 1;
}

/* All files of a folder are of one run, so it is enough to look at one. */
static bool folder_is_of_this_run(const struct saving *saving, int folder)
{
    char name[NAME_SIZE];

    return sys_visit_names(folder, take_rank_file, name) > 0 &&
           file_is_of_this_run(saving, folder, name) &&
           !(saving->has_rank && faccessat(folder, saving->file, F_OK, 0) == 0);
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

/* The folder is renamed into place with its first file in it, so its run can always be told. */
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

/* mkdtemp() would leave the folder closed to others, whatever the umask. Returns 0 or a negative
 * errno value. */
static int stage(struct saving *saving)
{
    snprintf(saving->staging, sizeof saving->staging, "%s/." OUTPUT "-%d-%" PRIu64, saving->base,
             getpid(), clock_ns(CLOCK_REALTIME));
    if (mkdir(saving->staging, 0777) < 0)
        return -errno;
    saving->staging_fd = open(saving->staging, O_RDONLY | O_CLOEXEC);

    int fd = openat(saving->staging_fd, saving->file, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return fd < 0 ? -errno : guest_file_adopt(&report.file, fd);
}

/* Returns how many regions it has. A failure of the file is left in `report.error`. */
static long write_staged(struct saving *saving, const struct region_settings *settings)
{
    if ((report.error = -stage(saving)) != 0)
        return 0;

    pages_populate(report.buffer, sizeof report.buffer);

    long count = region_report_write(report.stream, settings, &saving->origin);
    fflush(report.stream);

    /* NFS reports a full disk only at this point. */
    if (guest_file_is_open(&report.file) && close(report.file.fd) < 0 && !report.error)
        report.error = errno;
    return count;
}

static void save(struct saving *saving, const struct region_settings *settings)
{
    long count = write_staged(saving, settings);
    bool is_written = report.error == 0;

    if (!is_written)
        region_warn("cannot write the report in %s: %s\n", saving->base, strerror(report.error));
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
