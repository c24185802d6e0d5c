#include "trace/read/recording/rank_file.h"

#include <byteswap.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "recording/checksum.h"
#include "trace/marshal/marshal.h"

static bool has_magic(const unsigned char *bytes, size_t size)
{
    return size >= strlen(RECORDING_MAGIC) &&
           memcmp(bytes, RECORDING_MAGIC, strlen(RECORDING_MAGIC)) == 0;
}

#define REFUSE(input, ...) (snprintf((input)->problem, sizeof(input)->problem, __VA_ARGS__) < 0)

static bool read_start(struct input *input, struct file_start *header)
{
    const struct run_facts *facts = &header->facts;

    if (input->size == 0)
        return REFUSE(input, "it is empty");
    if (!input_read(input, header, MIN(sizeof *header, input->size), 0))
        return false;
    if (!has_magic((const unsigned char *)header->magic, input->size))
        return REFUSE(input, "it is no recording, or its beginning is damaged");
    if (header->version > 0 && bswap_32(header->version) <= RECORDING_VERSION)
        return REFUSE(input, "it is from a machine of the other byte order; read it there");
    if (header->version > RECORDING_VERSION)
        return REFUSE(input,
                      "it has format version %u, and this Tally knows up to %d; use a newer one",
                      header->version, RECORDING_VERSION);
    if (input->size < sizeof *header)
        return REFUSE(input, "it ends within its header");
    if (header->version == 0 || header->check != run_facts_checksum(facts) || facts->rank < 0 ||
        facts->rank == INT32_MAX || facts->rank_count < 0 || facts->start_ns < 0 ||
        (facts->rank_count > 0 && facts->rank >= facts->rank_count))
        return REFUSE(input, "its header is damaged");
    return true;
}

bool rank_file_open(struct rank_file *file, struct spool *spool,
                    const struct file_version *const *versions)
{
    struct input *input = &file->input;
    bool is_open = input_prepare(input, spool, has_magic) && read_start(input, &file->header.start);

    if (is_open) {
        file->version = versions[file->header.start.version];
        is_open = file->version->read_header(file) || REFUSE(input, "it ends within its header");
    }
    input_rest(input);
    return is_open;
}

void rank_file_marshal_state(struct rank_file *file, struct peer *peer)
{
    char *problem = file->input.problem;
    size_t problem_size = strlen(problem) + 1;

    MARSHAL(peer, problem_size);
    marshal_bytes(peer, problem, problem_size);
    MARSHAL(peer, file->input.size);
    MARSHAL(peer, file->inner_rank_count);
    MARSHAL(peer, file->is_live);
    MARSHAL(peer, file->damage_count);
    MARSHAL(peer, file->first_damage);
    MARSHAL(peer, file->unknown_count);
}

void rank_file_note_damage(struct rank_file *file, uint64_t offset)
{
    file->damage_count++;
    if (offset && (!file->first_damage || offset < file->first_damage))
        file->first_damage = offset;
}

void rank_file_sort(struct rank_file *file, int (*compare)(const void *, const void *))
{
    struct block_place *places = BUFFER_ITEMS(&file->places, struct block_place);
    size_t kept = 0;

    buffer_sort(&file->places, sizeof *places, compare);
    BUFFER_FOR_EACH (const struct block_place, place, &file->places)
        if (kept == 0 || places[kept - 1].stream != place->stream ||
            places[kept - 1].position != place->position)
            places[kept++] = *place;
    file->places.length = kept * sizeof *places;
}

int compare_stream_places(const void *left, const void *right)
{
    const struct block_place *a = left;
    const struct block_place *b = right;

    return a->stream != b->stream ? COMPARE(a->stream, b->stream)
                                  : COMPARE(a->position, b->position);
}

bool block_follows(const struct block_place *place, const struct block_place *before)
{
    if (!before || before->stream != place->stream)
        return place->position == 0;
    return place->position == before->position + before->size + before->skipped;
}

void rank_file_index(struct rank_file *file)
{
    const struct block_place *before = NULL;

    if (file->is_indexed)
        return;
    file->is_indexed = true;
    file->version->index(file);
    BUFFER_FOR_EACH (const struct block_place, place, &file->places) {
        if (!block_follows(place, before))
            rank_file_note_damage(file, 0);
        before = place;
    }
}

void rank_file_excuse_if_live(struct rank_file *file)
{
    struct stat status;

    file->is_live = !file->input.is_unpacked && stat(file->input.path, &status) == 0 &&
                    (uint64_t)status.st_size > file->input.size;
    if (file->is_live)
        file->damage_count = file->first_damage = 0;
}

void rank_file_rest(struct rank_file *file)
{
    input_rest(&file->input);
    buffer_free(&file->places);
}

void rank_file_free(struct rank_file *file)
{
    rank_file_rest(file);
    if (!file->is_copy)
        input_free(&file->input);
}
