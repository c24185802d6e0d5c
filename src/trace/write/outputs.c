#include "trace/write/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/command/log.h"
#include "base/folders.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU };

static struct output *volatile open_outputs;
static volatile size_t open_count;

static bool cannot_write(const struct output *output)
{
    log_error("cannot write %s: %s", output->path, strerror(errno));
    return false;
}

static char *join(const char *folder, int folder_length, const char *name)
{
    return must_format("%.*s/%s", folder_length, folder, name);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_stdout(const struct output *output)
{
    struct stat status;

    return output->exists && fstat(STDOUT_FILENO, &status) == 0 &&
           is_same_file(&status, &output->status);
}

/* The path with all symbolic links followed, so that a link stays and its target is replaced or
 * made. The links have no loop, since stat() would have reported it. */
static char *resolve(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *folder = must_have(slash ? strndup(path, (size_t)(slash + 1 - path)) : strdup("."));
    char *real = realpath(folder, NULL);
    char link[PATH_MAX] = "";
    char *target = NULL;

    if (real && readlink(path, link, sizeof link - 1) < 0) {
        target = join(real, (int)strlen(real), slash ? slash + 1 : path);
    } else if (real) {
        char *next = link[0] == '/' ? must_have(strdup(link)) : join(real, (int)strlen(real), link);

        target = resolve(next);
        free(next);
    }
    free(real);
    free(folder);
    return target;
}

bool make_folder(const char *folder)
{
    char *path = must_have(strdup(folder));
    bool is_made = make_folders(path);

    if (!is_made)
        log_error("cannot make the folder %s: %s", path, strerror(errno));
    free(path);
    return is_made;
}

bool output_plan(struct output *output, const char *folder, const char *name)
{
    *output =
        (struct output){ .path = folder && name[0] != '/' ? join(folder, (int)strlen(folder), name)
                                                          : must_have(strdup(name)) };
    output->exists = stat(output->path, &output->status) == 0;
    if (!output->exists && errno != ENOENT)
        return cannot_write(output);
    if (output->exists && (!S_ISREG(output->status.st_mode) || is_stdout(output)))
        return true;
    /* A file that is open but has no name any more, as under /dev/fd. */
    if (output->exists && output->status.st_nlink == 0)
        return true;
    output->target = resolve(output->path);
    return output->target || cannot_write(output);
}

static bool clash(const struct output *a, const struct output *b)
{
    if (a->target && b->target)
        return strcmp(a->target, b->target) == 0;
    return a->exists && b->exists && is_same_file(&a->status, &b->status) &&
           !S_ISCHR(a->status.st_mode);
}

bool outputs_are_apart(const struct output *outputs, size_t count, char *const *inputs,
                       size_t input_count)
{
    for (size_t i = 0; i < input_count; i++) {
        struct stat status;

        if (stat(inputs[i], &status) < 0)
            continue;
        for (const struct output *output = outputs; output < outputs + count; output++) {
            if (output->exists && is_same_file(&status, &output->status)) {
                log_error("refusing to write %s: it is the input %s", output->path, inputs[i]);
                return false;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (clash(&outputs[i], &outputs[j])) {
                log_error("refusing to write %s: two outputs would go there", outputs[i].path);
                return false;
            }
        }
    }
    return true;
}

/* ---- Cleaning up ---- */

static void remove_temporaries(void)
{
    for (size_t i = 0; i < open_count; i++)
        if (open_outputs[i].temporary)
            unlink(open_outputs[i].temporary);
}

static void on_fatal_signal(int signal_number)
{
    remove_temporaries();
    raise(signal_number);
}

static void watch_for_the_end(void)
{
    struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };

    atexit(remove_temporaries);
    for (size_t i = 0; i < LENGTH(fatal_signals); i++) {
        struct sigaction old;

        if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

static sigset_t block_fatal_signals(void)
{
    sigset_t fatal;
    sigset_t old;

    sigemptyset(&fatal);
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        sigaddset(&fatal, fatal_signals[i]);
    pthread_sigmask(SIG_BLOCK, &fatal, &old);
    return old;
}

/* ---- Writing ---- */

/* Not mkstemp(), whose file would not get the permissions of an ordinary new one. */
static int create_temporary(struct output *output)
{
    static unsigned serial;
    int folder_length = (int)(strrchr(output->target, '/') - output->target);
    int fd;

    if (output->exists && access(output->target, W_OK) < 0)
        return -1;
    do {
        char name[64];

        snprintf(name, sizeof name, ".tally-%d-%u", getpid(), serial++);

        char *path = join(output->target, folder_length, name);
        fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0)
            output->temporary = path;
        else
            free(path);
    } while (fd < 0 && errno == EEXIST);
    if (fd >= 0 && output->exists)
        fchmod(fd, output->status.st_mode & ACCESSPERMS);
    return fd;
}

static bool open_output(struct output *output)
{
    int fd;

    if (output->target)
        fd = create_temporary(output);
    else if (is_stdout(output))
        fd = dup(STDOUT_FILENO);
    else
        fd = open(output->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    output->stream = fd < 0 ? NULL : fdopen(fd, "w");
    return output->stream || cannot_write(output);
}

bool outputs_open(struct output *outputs, size_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_for_the_end);
    open_outputs = outputs;
    open_count = count;
    for (size_t i = 0; i < count; i++)
        if (!open_output(&outputs[i]))
            return false;
    return true;
}

bool output_write(struct output *output, const void *bytes, size_t size)
{
    if (size < BUFSIZ)
        return size == 0 || fwrite(bytes, size, 1, output->stream) == 1 || cannot_write(output);

    /* The stream would split it into two system calls, and copy a part. */
    if (fflush(output->stream) != 0)
        return cannot_write(output);
    for (const char *at = bytes, *end = at + size; at < end;) {
        ssize_t length = write(fileno(output->stream), at, (size_t)(end - at));

        if (length < 0)
            return cannot_write(output);
        at += length;
    }
    return true;
}

static bool put_in_place(struct output *output)
{
    if (!output->temporary)
        return true;
    /* ext4 writes a file to the disk at once if its rename replaces another, which is slow. */
    unlink(output->target);
    if (rename(output->temporary, output->target) < 0)
        return cannot_write(output);
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

bool outputs_commit(struct output *outputs, size_t count)
{
    bool is_done = true;

    for (size_t i = 0; i < count && is_done; i++) {
        is_done = fclose(outputs[i].stream) == 0 || cannot_write(&outputs[i]);
        outputs[i].stream = NULL;
    }

    sigset_t mask = block_fatal_signals();
    for (size_t i = 0; i < count && is_done; i++)
        is_done = put_in_place(&outputs[i]);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return is_done;
}

bool output_write_whole(struct output *output, const void *bytes, size_t size)
{
    return outputs_open(output, 1) && output_write(output, bytes, size) &&
           outputs_commit(output, 1);
}

void outputs_free(struct output *outputs, size_t count)
{
    remove_temporaries();
    open_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (outputs[i].stream)
            fclose(outputs[i].stream);
        free(outputs[i].path);
        free(outputs[i].target);
        free(outputs[i].temporary);
    }
}
