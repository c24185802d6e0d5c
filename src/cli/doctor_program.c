#include "cli/doctor_program.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <tally/tally.h>

#include "base/command/log.h"
#include "base/text/text.h"
#include "cli/doctor_loader.h"

/* Every libpapi reads the first variable, and only one with libtally in it the second. */
#define TEXT_IN_ANY_LIBPAPI "PAPI_CSV_EVENT_FILE"
#define TEXT_IN_LIBTALLY "TALLY_EVENT_PATH"

/* A library that Tally replaces. */
struct replaced {
    const char *prefix;
    const char *own_text; /* is in Tally's file alone */
};

static const struct replaced libpapi = { "libpapi.so", "libtally.so" };
static const struct replaced libsde = { "libsde.so", "papi_sde_tally_" };

struct program {
    const char *name;
    char path[PATH_MAX];
    char tally_folder[PATH_MAX];
    bool is_privileged;
};

static bool file_contains(const char *path, const char *text)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    void *bytes = MAP_FAILED;

    if (file < 0)
        return false;
    if (fstat(file, &status) == 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return false;

    bool does = memmem(bytes, (size_t)status.st_size, text, strlen(text)) != NULL;
    munmap(bytes, (size_t)status.st_size);
    return does;
}

enum linkage {
    NOT_ELF,
    CUT_SHORT,
    OTHER_CLASS,
    STATIC,
    DYNAMIC,
};

static bool needs_libraries(int file, const ElfW(Phdr) * dynamic)
{
    ElfW(Dyn) entry;

    for (size_t at = 0; at < dynamic->p_filesz; at += sizeof entry) {
        if (pread(file, &entry, sizeof entry, (off_t)(dynamic->p_offset + at)) != sizeof entry)
            return false;
        if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_NULL)
            return entry.d_tag == DT_NEEDED;
    }
    return false;
}

static enum linkage linkage_of(int file)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    uint64_t size = (uint64_t)lseek(file, 0, SEEK_END);
    enum linkage linkage = STATIC;

    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NOT_ELF;
    if (header.e_phentsize != sizeof segment)
        return OTHER_CLASS;
    for (size_t i = 0; i < header.e_phnum; i++) {
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);

        if (pread(file, &segment, sizeof segment, offset) != sizeof segment ||
            (segment.p_filesz > 0 && segment.p_offset + segment.p_filesz > size))
            return CUT_SHORT;
        if (segment.p_type == PT_DYNAMIC && needs_libraries(file, &segment))
            linkage = DYNAMIC;
    }
    return linkage;
}

/* The loader ignores the environment of a program that gains privileges as it starts. */
static bool gains_privileges(int file)
{
    struct stat status;

    if (fstat(file, &status) < 0)
        return false;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return true;
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return true;
    return getuid() != 0 && fgetxattr(file, "security.capability", NULL, 0) > 0;
}

static void find_tally_folder(char folder[PATH_MAX])
{
    char path[PATH_MAX];
    Dl_info info;

    if (dladdr(tally_version(), &info) && realpath(info.dli_fname, path))
        text_copy(folder, PATH_MAX, dirname(path));
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static bool is_preloaded(const struct loaded_library *library)
{
    const char *preloaded = getenv("LD_PRELOAD");

    return preloaded && strstr(preloaded, library->name);
}

static void print_fix(const struct program *program, const struct loaded_library *library)
{
    const char *folder = program->tally_folder;
    const char *rpath_owner =
        text_after(library->source ? library->source : "", "RPATH from file ");
    char own[PATH_MAX + NAME_MAX];

    snprintf(own, sizeof own, "%s/%s", folder, last_part(library->name));
    fputs("  fix: ", stdout);
    if (access(own, R_OK) < 0) {
        printf("there is no %s; build the program again with Tally's papi.h and libpapi\n", own);
    } else if (program->is_privileged) {
        printf("link it with -Wl,-rpath,%s\n", folder);
    } else if (is_preloaded(library)) {
        printf("in LD_PRELOAD, name %s in its place\n", own);
    } else if (strchr(library->name, '/')) {
        printf("link it with -L%s, and not with the library's path\n", folder);
    } else if (rpath_owner) {
        printf("an RPATH comes before LD_LIBRARY_PATH, so use LD_PRELOAD=%s\n", own);
        printf("       or remove it for good: patchelf --remove-rpath %s\n", rpath_owner);
    } else {
        printf("put %s first in LD_LIBRARY_PATH\n", folder);
    }
}

static void print_library(const struct program *program, const struct loaded_library *library,
                          const struct replaced *kind)
{
    const char *name = last_part(library->name);
    bool is_own = library->path && file_contains(library->path, kind->own_text);

    if (!library->path) {
        printf("%s needs %s, which is not found\n", program->name, name);
    } else {
        printf("%s gets %s %s\n", program->name, is_own ? "Tally's" : "PAPI's own", name);
        printf("  file: %s\n", library->path);
        if (is_preloaded(library))
            puts("  from: LD_PRELOAD");
        else
            printf("  from: %s\n", library->source ? library->source : "a path in the link line");
    }
    if (!is_own)
        print_fix(program, library);
}

/* Returns whether the file has a libpapi linked into it. */
static bool print_static_copy(const struct program *program, const char *path)
{
    if (!file_contains(path, TEXT_IN_ANY_LIBPAPI))
        return false;

    bool is_own = file_contains(path, TEXT_IN_LIBTALLY);
    printf("%s has %s libpapi, linked statically\n", program->name,
           is_own ? "Tally's" : "PAPI's own");
    printf("  file: %s\n", path);
    if (!is_own)
        printf("  fix: no setting changes that; link the file again with %s/libpapi.a\n",
               program->tally_folder);
    return true;
}

/* Returns whether the list has any library of this kind. */
static bool print_shared(const struct program *program, const struct load_list *list,
                         const struct replaced *kind)
{
    bool has_any = false;

    for (size_t i = 0; i < list->count; i++) {
        if (text_after(last_part(list->items[i].name), kind->prefix)) {
            print_library(program, &list->items[i], kind);
            has_any = true;
        }
    }
    return has_any;
}

static void print_libraries(const struct program *program, const struct load_list *list)
{
    bool has_libpapi =
        print_shared(program, list, &libpapi) || print_static_copy(program, program->path);

    for (size_t i = 0; i < list->count && !has_libpapi; i++)
        has_libpapi = list->items[i].path && print_static_copy(program, list->items[i].path);
    if (!has_libpapi)
        printf("%s starts with no libpapi. If a plug-in brings one later, name that file instead\n",
               program->name);
    print_shared(program, list, &libsde);
    if (program->is_privileged)
        puts("It gains privileges as it starts, so it ignores LD_LIBRARY_PATH and LD_PRELOAD");
}

int doctor_check_program(const char *name)
{
    struct program program = { .name = name };
    struct load_list list = { 0 };
    int file = realpath(name, program.path) ? open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    int status = 0;

    if (file < 0)
        return log_error("cannot read %s: %s", name, strerror(errno));

    enum linkage linkage = linkage_of(file);
    program.is_privileged = gains_privileges(file);
    close(file);
    if (linkage == NOT_ELF)
        return log_error("%s is no ELF file; for a script, name the program that it starts", name);
    if (linkage == CUT_SHORT)
        return log_error("%s is cut short; copy or build it again", name);
    if (linkage == OTHER_CLASS)
        return log_error("%s is an object file, or is built for another kind of machine", name);

    find_tally_folder(program.tally_folder);
    if (linkage == STATIC || load_list_read(&list, program.path, program.is_privileged))
        print_libraries(&program, &list);
    else if (list.missing && text_after(list.missing->name, libpapi.prefix))
        print_library(&program, list.missing, &libpapi);
    else
        status = log_error("cannot list the libraries of %s: %s", name, list.error);
    load_list_free(&list);
    return status;
}
