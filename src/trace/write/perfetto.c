/* trace.pftrace: the timeline as Perfetto's track events. The file is a list of protobuf packets.
 */
#include <stdlib.h>

#include "base/log.h"
#include "trace/write/slicer.h"
#include "trace/write/vocabulary.h"
#include "trace/write/writer.h"

/* The numbers of fields, by message. */
enum {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_DESCRIPTOR = 60,

    DESCRIPTOR_UUID = 1,
    DESCRIPTOR_NAME = 2,
    DESCRIPTOR_PROCESS = 3,
    DESCRIPTOR_PARENT = 5,
    DESCRIPTOR_COUNTER = 8,

    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    COUNTER_UNIT_NAME = 6,

    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_TRACK = 11,
    EVENT_NAME = 23,
    EVENT_REAL_VALUE = 44,
    EVENT_FLOW = 47,

    ANNOTATION_INTEGER = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_NAME = 10
};

enum event_type {
    SLICE_BEGIN = 1,
    SLICE_END,
    INSTANT,
    COUNTER_VALUE
};

enum wire_type {
    WIRE_VARINT,
    WIRE_FIXED64,
    WIRE_BYTES
};

struct perfetto {
    struct slicer slicer;
    struct buffer *out;
    struct id_map described; /* by uuid */

    /* Messages are built from the inside out. */
    struct buffer inner, middle, packet;
};

/* ---- Protobuf ---- */

static void put_varint(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        put_char(out, (char)(number | 0x80));
    put_char(out, (char)number);
}

static void put_number(struct buffer *out, unsigned field, uint64_t number)
{
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, number);
}

static void put_fixed(struct buffer *out, unsigned field, uint64_t bits)
{
    put_varint(out, field << 3 | WIRE_FIXED64);
    buffer_append(out, &(uint64_t){ htole64(bits) }, sizeof bits);
}

static void put_double(struct buffer *out, unsigned field, double number)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    put_fixed(out, field, bits);
}

static void put_bytes(struct buffer *out, unsigned field, const char *bytes, size_t size)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, size);
    if (size > 0)
        buffer_append(out, bytes, size);
}

static void put_text(struct buffer *out, unsigned field, const char *text)
{
    put_bytes(out, field, text, strlen(text));
}

/* Empties `message`. */
static void put_message(struct buffer *out, unsigned field, struct buffer *message)
{
    put_bytes(out, field, message->bytes, message->length);
    message->length = 0;
}

static void finish_packet(struct perfetto *self, unsigned field)
{
    put_number(&self->packet, PACKET_SEQUENCE, 1);
    put_message(&self->packet, field, &self->middle);
    put_message(self->out, TRACE_PACKET, &self->packet);
}

/* ---- Tracks ---- */

static bool is_new(struct perfetto *self, uint64_t uuid)
{
    if (id_map_get(&self->described, uuid))
        return false;
    id_map_put(&self->described, uuid, self);
    return true;
}

/* A rank is a process, and all its tracks lie directly below it. */
static uint64_t describe_track(struct perfetto *self, uint32_t index)
{
    const struct trace *trace = self->slicer.trace;
    const struct track *track = &trace->tracks[index];
    uint64_t uuid = index + 1ULL;

    if (!is_new(self, uuid))
        return uuid;

    const char *title = track_title(&self->slicer.labels, trace, index);
    if (track->program != RUN_TRACK && track->program != index)
        put_number(&self->middle, DESCRIPTOR_PARENT, describe_track(self, track->program));
    put_number(&self->middle, DESCRIPTOR_UUID, uuid);
    if (track->kind == TRACK_PROGRAM) {
        put_number(&self->inner, PROCESS_PID, (uint64_t)track->node + 1);
        put_text(&self->inner, PROCESS_NAME, title);
        put_message(&self->middle, DESCRIPTOR_PROCESS, &self->inner);
    } else {
        put_text(&self->middle, DESCRIPTOR_NAME, title);
    }
    finish_packet(self, PACKET_DESCRIPTOR);
    return uuid;
}

static uint64_t describe_curve(struct perfetto *self, uint32_t track, uint32_t curve)
{
    uint64_t uuid = (curve + 1ULL) << 32 | track;

    if (!is_new(self, uuid))
        return uuid;
    put_number(&self->middle, DESCRIPTOR_PARENT, describe_track(self, track));
    put_number(&self->middle, DESCRIPTOR_UUID, uuid);
    put_text(&self->middle, DESCRIPTOR_NAME, curve_name(self->slicer.trace, curve));
    put_text(&self->inner, COUNTER_UNIT_NAME, curve_unit_name(&self->slicer, curve));
    put_message(&self->middle, DESCRIPTOR_COUNTER, &self->inner);
    finish_packet(self, PACKET_DESCRIPTOR);
    return uuid;
}

/* ---- Events ---- */

static void begin_event(struct perfetto *self, const struct entry *at, enum event_type type,
                        uint64_t uuid)
{
    put_number(&self->packet, PACKET_TIMESTAMP, (uint64_t)at->time_ns);
    put_number(&self->middle, EVENT_TYPE, type);
    put_number(&self->middle, EVENT_TRACK, uuid);
}

static void annotate(struct perfetto *self, const char *name, int64_t count, double scale)
{
    put_text(&self->inner, ANNOTATION_NAME, name);
    if (scale == 1)
        put_number(&self->inner, ANNOTATION_INTEGER, (uint64_t)count);
    else
        put_double(&self->inner, ANNOTATION_REAL, (double)count * scale);
    put_message(&self->middle, EVENT_ANNOTATION, &self->inner);
}

static void on_enter(struct slicer *slicer, const struct entry *at, uint32_t slice)
{
    struct perfetto *self = (struct perfetto *)slicer;

    begin_event(self, at, SLICE_BEGIN, describe_track(self, at->track));
    put_text(&self->middle, EVENT_NAME, slice_name(slicer->trace, slice));
    finish_packet(self, PACKET_EVENT);
}

static void on_leave(struct slicer *slicer, const struct entry *at, uint32_t slice)
{
    struct perfetto *self = (struct perfetto *)slicer;

    (void)slice;
    begin_event(self, at, SLICE_END, describe_track(self, at->track));
    BUFFER_FOR_EACH (const struct annotation, annotation, &slicer->annotations)
        annotate(self, annotation_name(slicer->trace, annotation->number), annotation->count,
                 annotation_scale(slicer->trace, annotation->number));
    finish_packet(self, PACKET_EVENT);
}

static void on_value(struct slicer *slicer, const struct entry *at, uint32_t curve, double value)
{
    struct perfetto *self = (struct perfetto *)slicer;

    begin_event(self, at, COUNTER_VALUE, describe_curve(self, at->track, curve));
    put_double(&self->middle, EVENT_REAL_VALUE, value);
    finish_packet(self, PACKET_EVENT);
}

/* A flow joins the two instants that have its id. Only messages' keys differ between ranks. */
static void put_link_end(struct perfetto *self, const struct link_entry *link)
{
    const struct entry *entry = &link->entry;
    uint32_t program =
        entry->what == LINK_MESSAGE ? RUN_TRACK : self->slicer.trace->tracks[entry->track].program;

    put_text(&self->middle, EVENT_NAME, link_words[entry->what].name);
    put_fixed(&self->middle, EVENT_FLOW,
              id_mix(id_mix(1, (uint64_t)program << 8 | entry->what), link->key));
    annotate(self, "bytes", (int64_t)link->size, 1);
}

static void on_other(struct slicer *slicer, const struct entry *entry)
{
    struct perfetto *self = (struct perfetto *)slicer;

    if (entry->kind == ENTRY_TRACK_BEGIN &&
        slicer->trace->tracks[entry->track].kind == TRACK_PROGRAM)
        describe_track(self, entry->track);
    if (entry->kind != ENTRY_TEXT && entry->kind != ENTRY_LINK_BEGIN &&
        entry->kind != ENTRY_LINK_END)
        return;
    begin_event(self, entry, INSTANT, describe_track(self, entry->track));
    if (entry->kind == ENTRY_TEXT)
        put_text(&self->middle, EVENT_NAME, ((const struct text_entry *)entry)->text->text);
    else
        put_link_end(self, (const struct link_entry *)entry);
    finish_packet(self, PACKET_EVENT);
}

/* ---- The file ---- */

static void begin(struct writing *writing, struct buffer *out)
{
    static const struct slicer_calls calls = { on_enter, on_leave, on_value, on_other };
    struct perfetto *self = must_have(calloc(1, sizeof *self));

    (void)out;
    slicer_begin(&self->slicer, &calls, writing->trace);
    writing->state = self;
}

static void write_in_turn(struct writing *writing, const struct batch *batch, struct buffer *out)
{
    struct perfetto *self = writing->state;

    self->out = out;
    slicer_take(&self->slicer, batch);
}

static void end(struct writing *writing, struct buffer *out)
{
    struct perfetto *self = writing->state;

    self->out = out;
    slicer_end(&self->slicer);
    labels_free(&self->slicer.labels);
    id_map_free(&self->described);
    buffer_free(&self->inner);
    buffer_free(&self->middle);
    buffer_free(&self->packet);
    free(self);
}

const struct writer perfetto_writer = { .name = "perfetto",
                                        .file_name = "trace.pftrace",
                                        .topic = TOPIC_TIMELINE,
                                        .needs_time_order = true,
                                        .is_on_request = true,
                                        .begin = begin,
                                        .write_in_turn = write_in_turn,
                                        .end = end };
