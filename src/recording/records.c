#include "recording/records.h"

#include <sys/param.h>

/* The first varint, the type and the two sizes */
static const size_t HEAD_ROOM = 4 * (size_t)VARINT_SIZE_MAX;

/* With the NUL of each. The limit leaves room for a whole RECORDING_TEXT_MAX and its NUL. */
static size_t size_of_texts(const char *const *texts)
{
    size_t size = 0;

    for (; texts && *texts; texts++)
        size += strnlen(*texts, RECORDING_TEXT_MAX) + 1;
    return MIN(size, RECORDING_TEXT_MAX + 1);
}

size_t record_room(struct record_parts record)
{
    return HEAD_ROOM + record.number_count * VARINT_SIZE_MAX + size_of_texts(record.texts);
}

static size_t size_of_numbers(struct record_parts record)
{
    uint8_t scratch[VARINT_SIZE_MAX];
    size_t size = 0;

    for (size_t i = 0; i < record.number_count; i++)
        size += (size_t)(varint_put(scratch, record.numbers[i]) - scratch);
    return size;
}

uint8_t *record_put(uint8_t *at, struct record_parts record, uint64_t elapsed_ns)
{
    size_t text_size = size_of_texts(record.texts);

    at = varint_put(at, elapsed_ns << 2 | FORM_GENERAL);
    at = varint_put(at, record.type);
    at = varint_put(at, size_of_numbers(record));
    at = varint_put(at, text_size);
    for (size_t i = 0; i < record.number_count; i++)
        at = varint_put(at, record.numbers[i]);
    for (const char *const *text = record.texts; text_size > 0 && *text; text++) {
        size_t length = strnlen(*text, text_size - 1);

        at = mempcpy(at, *text, length);
        *at++ = '\0';
        text_size -= length + 1;
    }
    return at;
}

uint64_t number_from_double(double value)
{
    uint64_t number;

    memcpy(&number, &value, sizeof number);
    return number;
}

double number_to_double(uint64_t number)
{
    double value;

    memcpy(&value, &number, sizeof value);
    return value;
}

/* ---- Reading ---- */

static struct cursor take_bytes(struct cursor *from, uint64_t size)
{
    const uint8_t *start = from->at;

    from->has_overrun |= size > cursor_left(from);
    from->at += MIN(size, cursor_left(from));
    return (struct cursor){ start, from->at };
}

static void take_thread_state(struct record_reader *reader, struct record *record)
{
    struct cursor numbers = record->numbers;

    record->time_ns = reader->time_ns = varint_take(&numbers);
    record->depth = reader->depth = varint_take(&numbers);
    reader->counter_count = varint_take(&numbers);
}

bool record_take_general(struct record_reader *reader, struct record *record)
{
    struct cursor *bytes = &reader->bytes;

    record->type = varint_take(bytes);

    uint64_t numbers_size = varint_take(bytes);
    uint64_t texts_size = varint_take(bytes);
    record->numbers = take_bytes(bytes, numbers_size);
    record->texts = take_bytes(bytes, texts_size);
    if (bytes->has_overrun || (texts_size > 0 && record->texts.end[-1] != '\0')) {
        bytes->has_overrun = true;
        return false;
    }

    if (record->type == RECORD_THREAD)
        take_thread_state(reader, record);
    else if (record->type == RECORD_BEGIN)
        record->depth = reader->depth++;
    else if (record->type == RECORD_END)
        record->depth = --reader->depth;
    else if (record->type == RECORD_READ)
        record->depth = varint_take(&record->numbers);
    if (record->type == RECORD_END || record->type == RECORD_READ)
        record->estimates = varint_take(&record->numbers);
    return true;
}

const char *record_take_text(struct record *record)
{
    const char *text = cursor_left(&record->texts) ? (const char *)record->texts.at : "";

    take_bytes(&record->texts, strlen(text) + 1);
    return text;
}
