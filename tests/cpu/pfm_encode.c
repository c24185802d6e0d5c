/* pfm_encode PMU: asks libpfm4 for the encodings of a CPU that need not be present. Each line of
 * the input is "CONFIG NAME...". Each line of the output is the input's first name and "same",
 * "unknown", or libpfm4's other encoding. Exits 77 if libpfm4 lacks the PMU. */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vendor/pfm/pfm_abi.h"

enum {
    LAYER_NONE = 0,
    EXIT_SKIP = 77
};

struct raw_encoding {
    uint64_t *codes;
    char **full_name;
    size_t size;
    int count;
    int index;
};

static struct pfm_calls pfm;

/* What libpfm4 sets for the privilege levels, and to turn the counter on. */
static uint64_t control_bits(const char *pmu)
{
    if (strncmp(pmu, "arm", 3) == 0)
        return 0xf8000000;
    return strncmp(pmu, "power", 5) == 0 ? 0 : 0x30000530000;
}

static int encode(uint64_t *config, const char *pmu, const char *name)
{
    uint64_t codes[8];
    struct raw_encoding encoding = { codes, NULL, sizeof encoding, 8 };
    char spelling[512];

    snprintf(spelling, sizeof spelling, "%s::%s", pmu, name);
    for (char *dot = spelling; (dot = strchr(dot, '.'));)
        *dot = ':';

    int result = pfm.get_os_event_encoding(spelling, PFM_LEVEL_USER, LAYER_NONE, &encoding);
    *config = result == 0 ? codes[0] & ~control_bits(pmu) : 0;
    return result;
}

/* On newer CPUs, libpfm4 takes only one mask at a time. */
static int encode_by_mask(uint64_t *config, const char *pmu, const char *name)
{
    int event_length = (int)strcspn(name, ".");
    int result = name[event_length] ? 0 : -1;

    *config = 0;
    for (const char *mask = name + event_length; result == 0 && mask;
         mask = strchr(mask + 1, '.')) {
        char one[256];
        uint64_t part;

        snprintf(one, sizeof one, "%.*s%.*s", event_length, name, (int)strcspn(mask + 1, ".") + 1,
                 mask);
        result = encode(&part, pmu, one);
        *config |= part;
    }
    return result;
}

static void check_line(char *line, const char *pmu)
{
    uint64_t ours = strtoull(strsep(&line, " "), NULL, 16);
    uint64_t theirs;

    printf("%.*s ", (int)strcspn(line, " \n"), line);
    for (const char *name; (name = strsep(&line, " \n"));) {
        if (!*name || (encode(&theirs, pmu, name) != 0 && encode_by_mask(&theirs, pmu, name) != 0))
            continue;
        if (theirs == ours)
            puts("same");
        else
            printf("%#" PRIx64 "\n", theirs);
        return;
    }
    puts("unknown");
}

static int has_pmu(const char *name)
{
    for (int id = 0; id < 4096; id++) {
        struct pfm_pmu pmu = { .size = sizeof pmu };

        if (pfm.get_pmu_info(id, &pmu) == 0 && pmu.is_present && strcmp(pmu.name, name) == 0)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    void *library = dlopen("libpfm.so.4", RTLD_NOW);
    char line[1024];

    if (argc != 2 || !library)
        return argc == 2 ? EXIT_SKIP : EXIT_FAILURE;
    *(void **)&pfm.initialize = dlsym(library, "pfm_initialize");
    *(void **)&pfm.get_pmu_info = dlsym(library, "pfm_get_pmu_info");
    *(void **)&pfm.get_os_event_encoding = dlsym(library, "pfm_get_os_event_encoding");
    setenv("LIBPFM_FORCE_PMU", argv[1], 1);
    if (pfm.initialize() != 0 || !has_pmu(argv[1]))
        return EXIT_SKIP;
    while (fgets(line, sizeof line, stdin))
        check_line(line, argv[1]);
    return 0;
}
