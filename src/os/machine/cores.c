#include "os/machine/cores.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/text.h"
#include "os/files.h"
#include "os/machine/cpus.h"

/* The value in a line of /proc/cpuinfo, or "". */
static const char *field_of(const char *cpuinfo, const char *key)
{
    for (const char *line = cpuinfo; line; line = strchr(line + 1, '\n')) {
        const char *rest = text_after(line + (*line == '\n'), key);

        if (rest && *(rest += strspn(rest, " \t")) == ':')
            return rest + 1 + strspn(rest + 1, " ");
    }
    return "";
}

static unsigned number_of(const char *cpuinfo, const char *key)
{
    return (unsigned)strtoul(field_of(cpuinfo, key), NULL, 0);
}

static void name_arm(struct core_kind *kind, uint64_t midr)
{
    static const uint64_t VARIANT_AND_REVISION = 0xf0000f;

    snprintf(kind->id, sizeof kind->id, "arm-%02x-%03x-r%up%u/%s", (unsigned)(midr >> 24 & 0xff),
             (unsigned)(midr >> 4 & 0xfff), (unsigned)(midr >> 20 & 15), (unsigned)(midr & 15),
             kind->pmu);
    snprintf(kind->vendor_id, sizeof kind->vendor_id, "0x%016llx",
             (unsigned long long)(midr & ~VARIANT_AND_REVISION));
    kind->architecture = "arm64";
}

static void name_x86(struct core_kind *kind, const char *cpuinfo)
{
    const char *vendor = field_of(cpuinfo, "vendor_id");
    unsigned family = number_of(cpuinfo, "cpu family");
    unsigned model = number_of(cpuinfo, "model");
    unsigned stepping = number_of(cpuinfo, "stepping");
    const char *make = text_after(vendor, "AuthenticAMD") ? "amd" : "x86";

    snprintf(kind->id, sizeof kind->id, "%s-%x-%02x.%x/%s",
             text_after(vendor, "GenuineIntel") ? "intel" : make, family, model, stepping,
             kind->pmu);
    snprintf(kind->vendor_id, sizeof kind->vendor_id, "%.*s-%u-%X-%X", (int)strcspn(vendor, "\n"),
             vendor, family, model, stepping);
    kind->architecture = "x86";
}

/* "revision : 2.2 (pvr 004e 1202)" */
static void name_power(struct core_kind *kind, const char *pvr)
{
    char *rest;
    unsigned version = (unsigned)strtoul(pvr, &rest, 16);

    snprintf(kind->id, sizeof kind->id, "ibm-%04x/%s", version, kind->pmu);
    snprintf(kind->vendor_id, sizeof kind->vendor_id, "0x%04x%04x", version,
             (unsigned)strtoul(rest, NULL, 16));
    kind->architecture = "powerpc";
}

static int identify(struct core_kind *kind)
{
    /* The first CPU's entry is enough, and each further one costs the kernel time. */
    char text[1024];
    uint64_t midr;
    int result =
        sys_read(text, sizeof text, "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
                 kind->cpus.count ? kind->cpus.items[0] : 0);

    kind->architecture = "";
    snprintf(kind->absence_note, sizeof kind->absence_note,
             "not counted on the cores of %s, which lack it", kind->pmu);
    if (result == 0 && text_hex_to_u64(text, &midr)) {
        name_arm(kind, midr);
        return 0;
    }
    if (!sys_ran_out(result))
        result = sys_read(text, sizeof text, "/proc/cpuinfo");
    if (sys_ran_out(result))
        return result;
    if (*field_of(text, "vendor_id"))
        name_x86(kind, text);
    else if (strstr(text, "(pvr "))
        name_power(kind, strstr(text, "(pvr ") + strlen("(pvr "));
    return 0;
}

/* A kind whose cores are all offline is left out. */
static int add_kind(struct cores *cores, const struct pmu *pmu)
{
    struct core_kind kind = { .type = pmu->type };
    char text[CPU_LIST_TEXT_MAX];
    size_t at = cores->count;

    if (cores->is_hybrid) {
        int result = sys_read(text, sizeof text, PMU_FOLDER "/%s/cpus", pmu->name);

        if (result == 0)
            result = cpus_parse(&kind.cpus, text);
        if (result < 0)
            return sys_ran_out(result) ? result : 0;
    }
    text_copy(kind.pmu, sizeof kind.pmu, pmu->name);
    for (; at > 0 && cores->kinds[at - 1].cpus.items[0] > kind.cpus.items[0]; at--)
        cores->kinds[at] = cores->kinds[at - 1];
    cores->kinds[at] = kind;
    cores->count++;
    return 0;
}

static int find_cores(struct cores *cores)
{
    struct pmu_list pmus;
    int result = pmu_find_all(&pmus, "cpu");

    if (sys_ran_out(result))
        return result;
    result = 0;
    cores->is_hybrid = pmus.count > 1;
    for (size_t i = 0; i < pmus.count && cores->count < CORE_KINDS_MAX && result == 0; i++)
        result = add_kind(cores, &pmus.items[i]);
    free(pmus.items);
    if (cores->count == 0)
        *cores = (struct cores){ 1, false, { { "cpu", PERF_TYPE_RAW } } };
    for (size_t i = 0; i < cores->count && result == 0; i++)
        result = identify(&cores->kinds[i]);
    return result;
}

int cores_get(const struct cores **cores)
{
    static struct cores *_Atomic known;
    struct cores *earlier = NULL;

    *cores = known;
    if (*cores)
        return 0;

    struct cores *found = calloc(1, sizeof *found);
    int result = found ? find_cores(found) : -ENOMEM;
    if (found && (result < 0 || !atomic_compare_exchange_strong(&known, &earlier, found))) {
        for (size_t i = 0; i < found->count; i++)
            int_list_free(&found->kinds[i].cpus);
        free(found);
    }
    *cores = known;
    return *cores ? 0 : result;
}

const struct core_kind *cores_find(const struct cores *cores, const char *pmu)
{
    for (size_t i = 0; i < cores->count; i++)
        if (text_same(cores->kinds[i].pmu, pmu))
            return &cores->kinds[i];
    return NULL;
}
