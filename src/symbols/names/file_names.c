#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/names/names.h"
#include "symbols/names/passes.h"

/* libdw looks beside the file, in .debug, and in each absolute folder by path and by build id. */
#define DEBUG_PATH ":.debug:/usr/lib/debug"

static int find_no_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                        const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)user_data, (void)name, (void)base;
    (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}

static void run_passes(struct symbols *symbols, Dwfl_Module *module, const char *path,
                       const struct naming_options *options)
{
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);

    name_by_symbol_table(symbols, module);
    if (!options->skips_debug_info)
        name_by_debug_info(symbols, module);
    if (elf)
        name_by_unwind_table(symbols, elf, basename(path));
}

/* libdw loads this when a file has no debug information, even if no server is set. With the
 * libraries for the network that takes several times as long as naming a small file. */
void names_prepare_for_children(void)
{
    dlopen("libdebuginfod.so.1", RTLD_LAZY);
}

const char *names_find_in_file(struct symbols *symbols, int fd, const char *path,
                               const struct naming_options *options)
{
    const char *folder = options->debug_folder;
    char *debug_path =
        symbols_format(symbols, DEBUG_PATH "%s%s", folder ? ":" : "", folder ? folder : "");
    Dwfl_Callbacks callbacks = {
        .find_debuginfo = options->skips_debug_info ? find_no_file : dwfl_standard_find_debuginfo,
        .debuginfo_path = &debug_path,
    };
    struct stat status = { 0 };

    /* Distributions set it for everybody, and libdw would go by it. */
    if (!options->may_download)
        unsetenv("DEBUGINFOD_URLS");

    Dwfl *session = dwfl_begin(&callbacks);
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    Dwfl_Module *module = dwfl_report_elf(session, basename(path), path, copy, 0, true);
    const char *failure = module ? NULL : dwfl_errmsg(-1);
    if (module) {
        dwfl_report_end(session, NULL, NULL);
        run_passes(symbols, module, path, options);
    } else {
        close(copy);
    }
    dwfl_end(session);
    fstat(fd, &status);
    add_source_lines(symbols, status.st_mtim);
    return failure;
}
