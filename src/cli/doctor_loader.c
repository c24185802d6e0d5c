#include "cli/doctor_loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text/text.h"

/* This process's loader. The one that the program names could be any code. */
static const char *own_loader(void)
{
    Dl_info info;

    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return dladdr((void *)getauxval(AT_BASE), &info) ? info.dli_fname : NULL;
}

static _Noreturn void exec_loader(const char *loader, const char *path, bool is_privileged, int out)
{
    dup2(out, STDOUT_FILENO);
    dup2(out, STDERR_FILENO);
    setenv("LD_DEBUG", "libs", 1);
    unsetenv("LD_DEBUG_OUTPUT");
    /* That would relocate, which runs code of the libraries. */
    unsetenv("LD_WARN");
    if (is_privileged) {
        unsetenv("LD_LIBRARY_PATH");
        unsetenv("LD_PRELOAD");
    }
    execl(loader, loader, "--list", path, (char *)NULL);
    perror(loader);
    _exit(EXIT_FAILURE);
}

/* Adds the library if it is new. NULL if memory ran out. */
static struct loaded_library *library_named(struct load_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];

    char *copy = ARRAY_MAKE_ROOM(list->items, list->count) ? strdup(name) : NULL;
    if (!copy)
        return NULL;
    list->items[list->count] = (struct loaded_library){ copy };
    return &list->items[list->count++];
}

static void replace(char **text, const char *with)
{
    free(*text);
    *text = strdup(with);
}

/* Ends the text at `mark`, and gives what follows that. NULL if there is no such mark. */
static char *cut(char *text, const char *mark)
{
    char *found = strstr(text, mark);

    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(mark);
}

/* "find library=NAME [0]; searching", then "search path=FOLDERS\t\t(SOURCE)" or "search cache=" */
static void read_search_line(struct load_list *list, struct loaded_library **sought, char *line)
{
    char *name = cut(line, "\tfind library=");
    char *folders = cut(line, "\t search path=");
    char *source = folders ? cut(folders, "\t\t(") : NULL;

    if (name && cut(name, " [")) {
        *sought = library_named(list, name);
    } else if (*sought && source && *source) {
        source[strlen(source) - 1] = '\0';
        replace(&(*sought)->source, source);
    } else if (*sought && strstr(line, "\t search cache=")) {
        replace(&(*sought)->source, "system's cache of libraries");
    }
}

/* "NAME => PATH (0xADDRESS)", "NAME => not found", or "PATH (0xADDRESS)" */
static void read_result_line(struct load_list *list, char *line)
{
    bool is_found = cut(line, " (0x") != NULL;
    char *path = cut(line, " => ");
    struct loaded_library *library = library_named(list, line);

    if (library && is_found)
        replace(&library->path, path ? path : line);
}

static void read_lines(struct load_list *list, FILE *in)
{
    struct loaded_library *sought = NULL;
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, in) > 0) {
        line[strcspn(line, "\n")] = '\0';
        /* The list may move as it grows. */
        list->missing = NULL;
        if (line[0] == '\t') {
            sought = NULL;
            read_result_line(list, line + 1);
        } else if (line[strspn(line, " 0123456789")] == ':') {
            read_search_line(list, &sought, line);
        } else {
            text_copy(list->error, sizeof list->error, line);
            list->missing = strstr(line, "cannot open shared object file") ? sought : NULL;
        }
    }
    free(line);
}

static bool fail_with(struct load_list *list, const char *reason)
{
    text_copy(list->error, sizeof list->error, reason);
    return false;
}

bool load_list_read(struct load_list *list, const char *path, bool is_privileged)
{
    const char *loader = own_loader();
    int ends[2];
    int status = 0;

    *list = (struct load_list){ .error = "the loader gave no reason" };
    if (!loader)
        return fail_with(list, "tally was not started by a dynamic loader");
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_with(list, strerror(errno));

    FILE *in = fdopen(ends[0], "r");
    pid_t child = in ? fork() : -1;
    if (child == 0)
        exec_loader(loader, path, is_privileged, ends[1]);
    if (child < 0)
        fail_with(list, strerror(errno));
    close(ends[1]);
    if (!in) {
        close(ends[0]);
        return false;
    }
    read_lines(list, in);
    fclose(in);
    if (child > 0)
        waitpid(child, &status, 0);
    return child > 0 && status == 0;
}

void load_list_free(struct load_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].name);
        free(list->items[i].path);
        free(list->items[i].source);
    }
    free(list->items);
}
