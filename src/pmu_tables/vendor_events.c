/* What the fields of an event file mean. */
#include "pmu_tables/vendor_events.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text/text.h"

struct reading {
    const struct json_file *file;
    const struct json *object;
    const struct json *standard; /* has the fields that `object` lacks; may be NULL */
    const char *name;
    int error;
    char pmu[PMU_NAME_MAX];
    char terms[400];
};

/* Keys match in any letter case: a "Umask" that was passed over would make it another event. */
static const struct json *find_member(const struct json *object, const char *key)
{
    const struct json *member = json_member(object, key);
    struct json_place *place = NULL;

    while (!member && (place = json_next((struct json *)object, place)))
        if (text_same(json_key_at(place), key))
            member = json_value_at(place);
    return member;
}

static const struct json *member_of(const struct reading *reading, const char *key)
{
    const struct json *member = find_member(reading->object, key);

    return member ? member : find_member(reading->standard, key);
}

static void reject_field(struct reading *reading, const char *key, const char *fault)
{
    if (reading->error == 0)
        reading->error =
            fail(TALLY_EINVAL, "%s:%d: the %s of " NAME_FORMAT " %s", reading->file->path,
                 json_file_line_of(reading->file, reading->name), key, reading->name, fault);
}

static const char *text_of(struct reading *reading, const char *key)
{
    const char *text = json_text(member_of(reading, key));

    return text && !text_same(text, "na") && !text_same(text, "null") ? text : "";
}

/* Of several numbers, which go with different registers, the first will do. */
static uint64_t number_of(struct reading *reading, const char *key, uint64_t limit)
{
    const char *text = text_of(reading, key);
    size_t length = strcspn(text, ",");
    char first[32];
    uint64_t number = 0;

    if (member_of(reading, key) && !json_text(member_of(reading, key)))
        reject_field(reading, key, "is not in quotes");
    text_copy(first, length < sizeof first ? length + 1 : sizeof first, text);
    if (*text && (!text_to_u64(text_trim(first), &number) || length >= sizeof first))
        reject_field(reading, key, "is not a number");
    if (number > limit)
        reject_field(reading, key, "is too large");
    return number;
}

/* ---- The core ---- */

static void encode_x86(struct vendor_event *event, struct reading *reading)
{
    enum {
        FIXED_INSTRUCTIONS = 1,
        FIXED_CYCLES = 2
    };
    uint64_t code = number_of(reading, "EventCode", 0xfff);
    uint64_t mask = number_of(reading, "UMask", 0xffff) | number_of(reading, "UMaskExt", 0xff) << 8;

    /* Intel gives these two the number of their counter, where the kernel wants the event's. */
    if (code == 0 && (mask == FIXED_INSTRUCTIONS || mask == FIXED_CYCLES) &&
        text_after(event->kind->id, "intel")) {
        code = mask == FIXED_INSTRUCTIONS ? 0xc0 : 0x3c;
        mask = 0;
    }
    event->config = (code & 0xff) | (code >> 8) << 32 | (mask & 0xff) << 8 | (mask >> 8) << 40;
    event->config |= number_of(reading, "EdgeDetect", 1) << 18;
    event->config |= number_of(reading, "AnyThread", 1) << 21;
    event->config |= number_of(reading, "Invert", 1) << 23;
    event->config |= number_of(reading, "CounterMask", 0xff) << 24;
    event->config |= number_of(reading, "Equal", 1) << 36;
    if (number_of(reading, "MSRIndex", UINT32_MAX))
        event->config1 = number_of(reading, "MSRValue", UINT64_MAX);
}

static void encode_core(struct vendor_event *event, struct reading *reading)
{
    if (strcmp(event->kind->architecture, "x86") == 0)
        encode_x86(event, reading);
    else
        event->config = number_of(reading, "EventCode", UINT64_MAX);
}

/* ---- Other PMUs ---- */

static void name_pmu(struct reading *reading, const char *unit)
{
    static const char *const names[][2] = {
        { "CBO", "cbox" },     { "SBO", "sbox" },       { "QPI LL", "qpi" }, { "UPI LL", "upi" },
        { "iMPH-U", "arb" },   { "iMC_DCLK", "imc" },   { "NCU", "clock" },  { "L3PMC", "amd_l3" },
        { "DFPMC", "amd_df" }, { "UMCPMC", "amd_umc" }, { "MCHBM", "hbm" },
    };

    text_copy(reading->pmu, sizeof reading->pmu, unit);
    for (size_t i = 0; i < LENGTH(names); i++)
        if (text_same(unit, names[i][0]))
            text_copy(reading->pmu, sizeof reading->pmu, names[i][1]);
}

static void add_term(struct reading *reading, const char *term, uint64_t value)
{
    size_t length = strlen(reading->terms);

    snprintf(reading->terms + length, sizeof reading->terms - length, "%s%s=%#llx",
             length ? "," : "", term, (unsigned long long)value);
}

/* Linux's files give a filter as terms. Intel's give a register, whose value the user must know. */
static void add_filter(struct vendor_event *event, struct reading *reading)
{
    const char *filter = text_of(reading, "Filter");
    uint64_t value = number_of(reading, "FILTER_VALUE", UINT32_MAX);
    size_t length = strlen(reading->terms);

    if (strchr(filter, '='))
        snprintf(reading->terms + length, sizeof reading->terms - length, ",%.200s", filter);
    else if (value && text_same(filter, "Filter1"))
        add_term(reading, "config1", value << 32);
    else if (*filter && !text_same(filter, "fc, chnl") && !text_same(filter, "chnl"))
        event->obstacle = "it needs a filter that its file does not give; spell it as PMU/TERMS/";
}

static void encode_uncore(struct vendor_event *event, struct reading *reading)
{
    enum {
        FIXED_EVENT = 0xff
    };
    static const char *const terms[][2] = {
        { "CounterMask", "thresh" },      { "EdgeDetect", "edge" }, { "Invert", "inv" },
        { "PortMask", "ch_mask" },        { "FCMask", "fc_mask" },  { "RdWrMask", "rdwrmask" },
        { "EnAllCores", "enallcores" },   { "SliceId", "sliceid" }, { "ThreadMask", "threadmask" },
        { "EnAllSlices", "enallslices" }, { "NodeType", "type" },   { "EventidCode", "eventid" },
    };
    const char *counter = text_of(reading, "CounterType");
    uint64_t code = number_of(reading, "EventCode", UINT32_MAX) | number_of(reading, "ExtSel", 1)
                                                                      << 8;
    uint64_t mask = number_of(reading, "UMask", UINT64_MAX);

    /* If the event has a mask of ports, the extended unit mask only repeats it. */
    if (!number_of(reading, "PortMask", UINT64_MAX) && !number_of(reading, "FCMask", UINT64_MAX))
        mask |= number_of(reading, "UMaskExt", UINT32_MAX) << 8;
    if (text_same(counter, "FIXED"))
        code = FIXED_EVENT, mask = 0;
    if (text_same(counter, "FREERUN"))
        event->obstacle = "the kernel has its own names for free-running counters; see tally list";
    if (member_of(reading, "ConfigCode"))
        add_term(reading, "config", number_of(reading, "ConfigCode", UINT64_MAX));
    else if (!member_of(reading, "EventidCode"))
        add_term(reading, "event", code);
    if (mask)
        add_term(reading, "umask", mask);
    for (size_t i = 0; i < LENGTH(terms); i++)
        if (number_of(reading, terms[i][0], UINT64_MAX))
            add_term(reading, terms[i][1], number_of(reading, terms[i][0], UINT64_MAX));
    add_filter(event, reading);
}

/* ---- The list ---- */

static const char *keep(char **room, const char *text)
{
    const char *copy = *room;

    *room = stpcpy(*room, text) + 1;
    return copy;
}

/* If several files define an event, the first definition is used. */
static int store(struct vendor_events *events, struct vendor_event event, struct reading *reading)
{
    const char *description = text_of(reading, "BriefDescription");
    const char *scale = text_of(reading, "ScaleUnit");
    struct vendor_event *earlier = name_map_get(&events->by_name, reading->name);

    for (; earlier && earlier->kind != event.kind && earlier->same_name;
         earlier = earlier->same_name)
        continue;
    if (earlier && event.kind && earlier->kind == event.kind && events->folder &&
        earlier->folder == events->folder &&
        (earlier->config != event.config || earlier->config1 != event.config1))
        earlier->obstacle = "two files in a folder of TALLY_EVENT_PATH differ on it; keep only "
                            "those of this CPU there, or add their mapfile.csv";
    if (earlier && (earlier->kind == event.kind || !earlier->kind || !event.kind))
        return 0;

    struct vendor_event *stored =
        malloc(sizeof *stored + strlen(reading->name) + strlen(description) + strlen(scale) +
               strlen(reading->pmu) + strlen(reading->terms) + 5);
    if (!stored)
        return fail_no_memory();

    char *room = (char *)(stored + 1);
    *stored = event;
    stored->folder = events->folder;
    stored->name = keep(&room, reading->name);
    stored->description = keep(&room, description);
    stored->scale_and_unit = keep(&room, scale);
    stored->pmu = keep(&room, reading->pmu);
    stored->terms = keep(&room, reading->terms);
    *(events->last ? &events->last->next : &events->first) = stored;
    events->last = stored;
    if (earlier)
        earlier->same_name = stored;
    return earlier || name_map_put(&events->by_name, stored->name, stored) ? 0 : fail_no_memory();
}

static const struct json *find_standard(const char *name, const struct json_file *files,
                                        size_t count)
{
    for (const struct json_file *file = files; file < files + count; file++) {
        for (size_t i = 0; i < json_length(file->root); i++) {
            const char *own = json_text(find_member(json_item(file->root, i), "EventName"));

            if (own && text_same(own, name))
                return json_item(file->root, i);
        }
    }
    return NULL;
}

static int add_event(struct vendor_events *events, struct reading *reading,
                     const struct cores *cores, const struct core_kind *kind)
{
    const char *unit = text_of(reading, "Unit");
    struct vendor_event event = { 0 };

    if (!member_of(reading, "EventCode") && !member_of(reading, "UMask") &&
        !member_of(reading, "ConfigCode") && !member_of(reading, "EventidCode") && !*unit)
        reject_field(reading, "EventCode", "is missing");
    if (!*unit || text_same(unit, "core") || text_after(unit, "cpu")) {
        event.kind = text_after(unit, "cpu_") ? cores_find(cores, unit) : kind;
        if (!event.kind && !text_after(unit, "cpu_"))
            return fail(TALLY_EINVAL,
                        "%s:1: nothing tells which kind of core it is for; keep Intel's name for "
                        "it, or add the mapfile.csv",
                        reading->file->path);
        if (!event.kind)
            return reading->error;
        encode_core(&event, reading);
    } else {
        name_pmu(reading, unit);
        encode_uncore(&event, reading);
    }
    return reading->error < 0 ? reading->error : store(events, event, reading);
}

/* The same lists hold metrics and numbers of counters. Those entries have no EventName. */
int vendor_events_add(struct vendor_events *events, const struct json_file *file,
                      const struct cores *cores, const struct core_kind *kind,
                      const struct json_file *standard, size_t standard_count)
{
    const struct json *list = find_member(file->root, "Events");
    int result = 0;

    list = list ? list : file->root;
    for (size_t i = 0; i < json_length(list) && result == 0; i++) {
        struct reading reading = { file, json_item(list, i) };
        const char *reference = text_of(&reading, "ArchStdEvent");

        if (*reference)
            reading.standard = find_standard(reference, standard, standard_count);
        if (*reference && standard_count == 0 && !find_member(reading.object, "MetricExpr"))
            return fail(TALLY_EINVAL,
                        "%s:%d: " NAME_FORMAT " is defined in a file two folders above, such as "
                        "common-and-microarch.json, which is missing",
                        file->path, json_file_line_of(file, reference), reference);
        reading.name = text_of(&reading, "EventName");
        if (*reading.name && !member_of(&reading, "MetricExpr"))
            result = add_event(events, &reading, cores, kind);
    }
    return result;
}

void vendor_events_free(struct vendor_events *events)
{
    while (events->first) {
        struct vendor_event *event = events->first;

        events->first = event->next;
        free(event);
    }
    name_map_free(&events->by_name);
    events->last = NULL;
}
