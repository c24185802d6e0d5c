#include "trace/read/papi/report_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/command/log.h"
#include "base/text/text.h"
#include "trace/read/input.h"

/* Its text and its tree are both held in memory. */
static const uint64_t FILE_SIZE_MAX = 4ULL << 30;

static void parse(struct papi_report *report, const char *path)
{
    char *start = report->text + (text_after(report->text, "\xef\xbb\xbf") ? 3 : 0);
    struct papi_syntax_error error;

    if (!papi_tree_parse(&report->nodes, start, &error))
        report->problem = must_format("%s:%zu: %s", path, error.line, error.reason);
    else if (!papi_member(BUFFER_ITEMS(&report->nodes, struct papi_node), "threads"))
        report->problem =
            must_format("%s: it is no report of PAPI's regions, since it has no \"threads\"", path);
}

const struct papi_node *papi_file_read(struct papi_report *report, const char *path,
                                       struct spool *spool)
{
    struct input input = { path, .fd = -1 };
    bool is_open = input_prepare(&input, spool, NULL);

    *report = (struct papi_report){ 0 };
    if (is_open && input.size <= FILE_SIZE_MAX)
        report->text = must_have(calloc(1, input.size + 1));
    if (is_open && !report->text)
        report->problem =
            must_format("%s: it has more than 4 GiB; tally record has no such limit", path);
    else if (!is_open || !input_read(&input, report->text, input.size, 0))
        report->problem = must_format("%s: %s", path, input.problem);
    else if (memchr(report->text, '\0', input.size))
        report->problem = must_format("%s: it has NUL bytes; save it as UTF-8", path);
    else
        parse(report, path);
    input_free(&input);
    return report->problem ? NULL : BUFFER_ITEMS(&report->nodes, struct papi_node);
}

void papi_file_free(struct papi_report *report)
{
    buffer_free(&report->nodes);
    free(report->text);
    free(report->problem);
    *report = (struct papi_report){ 0 };
}

int papi_file_rank(const char *path, int otherwise)
{
    const char *digits = text_after(basename(path), "rank_");
    char *end = NULL;
    long rank = digits ? strtol(digits, &end, 10) : -1;

    return rank >= 0 && rank < INT32_MAX && end != digits && (!*end || *end == '.') ? (int)rank
                                                                                    : otherwise;
}

bool papi_file_number(const struct papi_node *value, int64_t *number)
{
    const char *text = papi_text(value);
    char *end;

    text = text ? text : papi_text(papi_member(value, "region_value"));
    text = text ? text : papi_text(papi_member(value, "total"));
    errno = 0;
    *number = text ? strtoll(text, &end, 10) : 0;
    return text && end != text && !*end && errno == 0;
}

bool papi_file_has_text(const struct papi_node *object, const char *key, const char *wanted)
{
    const char *text = papi_text(papi_member(object, key));

    return text && strcmp(text, wanted) == 0;
}

static bool is_of_component(const char *event, const struct papi_node *definition,
                            const char *const *components, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *after = text_after(event, components[i]);

        if (papi_file_has_text(definition, "component", components[i]) ||
            (after && text_after(after, "::")))
            return true;
    }
    return false;
}

/* libpfm4's names, such as skx_unc_imc0::UNC_M_CAS_COUNT and amd64_fam19h_zen3_l3::UNC_L3_MISSES */
static bool has_uncore_name(const char *event)
{
    return text_after(event, "UNC_") || strstr(event, "::UNC_") || strstr(event, "_unc_") ||
           strstr(event, "_l3::");
}

bool papi_file_is_machine_wide(const char *event, const struct papi_node *definition)
{
    static const char *const components[] = { "rapl",    "powercap",  "coretemp",
                                              "net",     "nvml",      "infiniband",
                                              "lustre",  "stealtime", "rocm_smi",
                                              "amd_smi", "lmsensors", "perf_event_uncore" };

    return papi_file_has_text(definition, "scope", "machine") || has_uncore_name(event) ||
           is_of_component(event, definition, components, LENGTH(components));
}

bool papi_file_is_gauge(const char *event, const struct papi_node *definition)
{
    static const char *const sensors[] = { "coretemp", "lmsensors", "nvml", "rocm_smi" };

    return definition ? papi_file_has_text(definition, "type", "instant")
                      : is_of_component(event, NULL, sensors, LENGTH(sensors));
}
