#include "trace/write/paje_format.h"

/* The numbers are those that StarPU's files have. */
static const struct paje_event standard_events[] = {
    { 1, "DefineContainerType", "Alias Type Name" },
    { 2, "DefineEventType", "Alias Type Name Color" },
    { 3, "DefineStateType", "Alias Type Name" },
    { 4, "DefineVariableType", "Alias Type Name" },
    { 5, "DefineLinkType", "Alias Type StartContainerType EndContainerType Name" },
    { 6, "DefineEntityValue", "Alias Type Name Color" },
    { 7, "CreateContainer", "Time Alias Type Container Name" },
    { 8, "DestroyContainer", "Time Name Type" },
    { 9, "NewEvent", PAJE_POINT },
    { 10, "SetState", PAJE_STATE },
    { 11, "PushState", PAJE_STATE },
    { 12, "PopState", "Time Container Type" },
    { 13, "SetVariable", "Time Container Type Value" },
    { 14, "AddVariable", "Time Type Container Value" },
    { 15, "SubVariable", "Time Type Container Value" },
    { 18, "StartLink", PAJE_LINK_START },
    { 19, "EndLink", "Time Type Container Value EndContainer Key" },
};

const char *paje_escape(const char *at)
{
    return *at == '"' ? "'" : flatten(at);
}

static const char *type_of_field(const char *event, const char *field)
{
    if (strncmp(field, "Time", 4) == 0)
        return "date";
    if (strncmp(field, "Color", 5) == 0)
        return "color";
    return strncmp(field, "Value", 5) == 0 && strstr(event, "Variable") ? "double" : "string";
}

static void define_event(struct buffer *out, const struct paje_event *event)
{
    put_format(out, "%%EventDef\tPaje%s\t%d\n", event->name, event->number);
    for (const char *field = event->fields; *field;) {
        int length = (int)strcspn(field, " ");

        put_format(out, "%%\t%.*s\t%s\n", length, field, type_of_field(event->name, field));
        field += length + (field[length] == ' ');
    }
    put(out, "%EndEventDef\n");
}

void paje_define_events(struct buffer *out, const struct paje_event *more, size_t count)
{
    for (size_t i = 0; i < LENGTH(standard_events); i++)
        define_event(out, &standard_events[i]);
    for (size_t i = 0; i < count; i++)
        define_event(out, &more[i]);
}

const struct label *paje_unique_name(struct labels *labels, struct id_map *taken,
                                     const struct label *name, const char *noun, uint32_t number)
{
    struct buffer text = { 0 };

    put_label(&text, name, paje_escape);
    for (;;) {
        name = label_from_bytes(labels, text.bytes, text.length);
        if (name->length > 0 && id_map_add(taken, (uintptr_t)name))
            break;
        put_format(&text, "%s(%s %u)", text.length ? " " : "", noun, number);
    }
    buffer_free(&text);
    return name;
}

void paje_put_colour(struct buffer *out, const struct slice_kind *kind, bool is_by_name)
{
    unsigned rgb[3] = { 0, 153, 102 };
    unsigned full = 255;

    if (kind->colour != NO_COLOUR) {
        for (int i = 0; i < 3; i++)
            rgb[i] = kind->colour >> (16 - 8 * i) & 0xff;
    } else if (is_by_name) {
        colour_of_name(kind->name, rgb);
        full = rgb[0] + rgb[1] + rgb[2];
    }
    for (int i = 0; i < 3; i++) {
        put(out, i ? " " : "");
        put_real(out, full ? (double)rgb[i] / full : 0);
    }
}
