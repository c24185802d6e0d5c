/* Stands in for libpcp.so.3, and for a pmcd with the agent perfevent. */
#include "standin_pcp.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vendor/pcp/pcp_abi.h"

#pragma GCC visibility push(default)

#define DECLARE(result, member, symbol, ...) result symbol(__VA_ARGS__);
PCP_CALLS(DECLARE)

struct standin_daemon standin_daemon = { .pid = 100, .current_context = -1 };

#pragma GCC visibility pop

enum {
    STRING = PCP_DOUBLE + 1,
    INSTANT = 3,
    NO_TEXT = -12349,
    NO_CONTEXT = -12376,
    OWN_CONTEXT = 7,
    CPUS = 1,
    FIRST_CPU = 10 /* an instance's number is not its place */
};

enum {
    PID,
    READS,
    DUTY_CYCLE,
    BANDWIDTH,
    LEVEL,
    VERSION,
    UNAVAILABLE,
    METRIC_COUNT
};

static const struct {
    const char *name;
    int type, semantics, value_count;
    uint32_t domain;
} metrics[] = {
    [PID] = { "pmcd.pid", PCP_UINT64, INSTANT, 1, PCP_NONE },
    [READS] = { "perfevent.hwcounters.READS.value", PCP_UINT64, PCP_SEMANTICS_COUNTER, 2, CPUS },
    [DUTY_CYCLE] = { "perfevent.hwcounters.READS.dutycycle", PCP_DOUBLE, INSTANT, 1, CPUS },
    [BANDWIDTH] = { "perfevent.derived.bytes.value", PCP_DOUBLE, PCP_SEMANTICS_COUNTER, 1, CPUS },
    [LEVEL] = { "other.level", PCP_INT32, INSTANT, 1, PCP_NONE },
    [VERSION] = { "perfevent.version", STRING, INSTANT, 1, PCP_NONE },
    [UNAVAILABLE] = { "perfevent.hwcounters.OFF.value", PCP_UINT64, PCP_SEMANTICS_COUNTER, 0,
                      CPUS },
};

static uint32_t id_of(uint32_t index)
{
    return index == PID ? PID : index + standin_daemon.pid;
}

static uint32_t index_of(uint32_t id)
{
    return id == PID ? PID : (id - standin_daemon.pid) % METRIC_COUNT;
}

char *pmGetOptionalConfig(const char *name)
{
    return standin_daemon.lacks_settings ? NULL : (char *)name;
}

char *pmErrStr_r(int error, char *text, int size)
{
    snprintf(text, (size_t)size, "%s", strerror(-error));
    return text;
}

int pmNewContext(int type, const char *host)
{
    static bool has_ignored_pipe;

    if (standin_daemon.lacks_settings || type != PCP_CONTEXT_HOST || strcmp(host, "unix:") != 0)
        abort();
    if (standin_daemon.is_down)
        return -ECONNREFUSED;
    if (!has_ignored_pipe)
        signal(SIGPIPE, SIG_IGN);
    has_ignored_pipe = true;
    standin_daemon.open_contexts++;
    return standin_daemon.current_context = OWN_CONTEXT;
}

int pmDestroyContext(int context)
{
    standin_daemon.open_contexts -= context == OWN_CONTEXT;
    standin_daemon.current_context = -1;
    return 0;
}

int pmWhichContext(void)
{
    return standin_daemon.current_context < 0 ? NO_CONTEXT : standin_daemon.current_context;
}

int pmUseContext(int context)
{
    standin_daemon.current_context = context;
    return 0;
}

int pmTraversePMNS_r(const char *root, pcp_name_visitor *visit, void *context)
{
    for (size_t i = 0; i < METRIC_COUNT; i++)
        if (strncmp(metrics[i].name, root, strlen(root)) == 0)
            visit(metrics[i].name, context);
    return 0;
}

int pmLookupName(int count, const char **names, uint32_t *ids)
{
    for (uint32_t i = 0; i < METRIC_COUNT && count == 1; i++) {
        if (strcmp(metrics[i].name, *names) == 0) {
            *ids = id_of(i);
            return 1;
        }
    }
    return PCP_UNKNOWN_NAME;
}

int pmLookupDesc(uint32_t id, struct pcp_descriptor *descriptor)
{
    uint32_t i = index_of(id);

    *descriptor = (struct pcp_descriptor){ id, metrics[i].type, metrics[i].domain,
                                           metrics[i].semantics, i == READS };
    return 0;
}

int pmLookupText(uint32_t id, int level, char **text)
{
    if (index_of(id) != READS || level != PCP_TEXT_HELP)
        return NO_TEXT;
    *text = strdup("Reads of\nmemory\n");
    return 0;
}

int pmLookupInDom(uint32_t domain, const char *name)
{
    bool is_known = domain == CPUS && (strcmp(name, "cpu0") == 0 || strcmp(name, "cpu1") == 0);

    return is_known ? FIRST_CPU + name[3] - '0' : PCP_UNKNOWN_INSTANCE;
}

int pmNameInDom(uint32_t domain, int instance, char **name)
{
    return domain == CPUS ? asprintf(name, "cpu%d", instance - FIRST_CPU) : PCP_UNKNOWN_INSTANCE;
}

char *pmUnitsStr_r(const uint32_t *units, char *text, int size)
{
    snprintf(text, (size_t)size, "%s", *units ? "count" : "");
    return text;
}

static void *value_of(uint32_t index, int place)
{
    void *values[METRIC_COUNT] = { &standin_daemon.pid, &standin_daemon.reads[place],
                                   &standin_daemon.duty_cycle, &standin_daemon.bandwidth,
                                   &standin_daemon.level };

    return values[index];
}

int pmFetch(int count, uint32_t *ids, struct pcp_result **result) /* NOLINT: libpcp's prototype */
{
    if (standin_daemon.breaks_pipe) {
        raise(SIGPIPE);
        return -EPIPE;
    }
    standin_daemon.fetch_count++;
    *result = calloc(1, sizeof **result + (size_t)count * sizeof(void *));
    (*result)->count = count;
    for (int i = 0; i < count; i++) {
        uint32_t index = index_of(ids[i]);
        struct pcp_values *values = calloc(1, sizeof *values + 2 * sizeof *values->items);

        values->count = metrics[index].value_count;
        for (int place = 0; place < values->count; place++)
            values->items[place] =
                (struct pcp_value){ metrics[index].domain == CPUS ? FIRST_CPU + place : -1,
                                    value_of(index, place) };
        (*result)->metrics[i] = values;
    }
    return 0;
}

int pmExtractValue(int format, const struct pcp_value *value, int type, union pcp_number *number,
                   int wanted)
{
    (void)format;
    if (value->opaque == &standin_daemon.pid)
        number->whole = standin_daemon.pid;
    else if (type == PCP_INT32 && wanted == PCP_INT64)
        number->whole = (uint64_t)(int64_t)standin_daemon.level;
    else if (type == wanted)
        memcpy(number, value->opaque, sizeof *number);
    else
        abort();
    return 0;
}

void pmFreeResult(struct pcp_result *result)
{
    for (int i = 0; i < result->count; i++)
        free(result->metrics[i]);
    free(result);
}
