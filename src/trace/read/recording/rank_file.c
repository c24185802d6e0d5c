#include "trace/read/recording/rank_file.h"

#include <byteswap.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/progress.h"

static bool has_magic(const unsigned char *bytes, size_t size)
{
    return size >= strlen(RECORDING_MAGIC) &&
           memcmp(bytes, RECORDING_MAGIC, strlen(RECORDING_MAGIC)) == 0;
}

#define REFUSE(input, ...) (snprintf((input)->problem, sizeof(input)->problem, __VA_ARGS__) < 0)

static bool read_header(struct input *input, struct file_header *header)
{
    const struct run_facts *facts = &header->facts;

    if (input->size == 0)
        return REFUSE(input, "it is empty");
    if (!input_read(input, header, MIN(sizeof *header, input->size), 0))
        return false;
    if (!has_magic((const unsigned char *)header->magic, input->size))
        return REFUSE(input, "it is no recording, or its beginning is damaged");
    if (bswap_32(header->version) == RECORDING_VERSION)
        return REFUSE(input, "it is from a machine of the other byte order; read it there");
    if (header->version > RECORDING_VERSION)
        return REFUSE(input,
                      "it has format version %u, and this Tally knows up to %d; use a newer one",
                      header->version, RECORDING_VERSION);
    if (input->size < sizeof *header)
        return REFUSE(input, "it ends within its header");
    if (header->version == 0 || header->check != run_facts_check(facts) || facts->rank < 0 ||
        facts->rank == INT32_MAX || facts->rank_count < 0 || facts->start_ns < 0 ||
        (facts->rank_count > 0 && facts->rank >= facts->rank_count))
        return REFUSE(input, "its header is damaged");
    return true;
}

bool rank_file_open(struct rank_file *file, struct spool *spool)
{
    bool is_open =
        input_prepare(&file->input, spool, has_magic) && read_header(&file->input, &file->header);

    input_rest(&file->input);
    return is_open;
}

void rank_file_note_damage(struct rank_file *file, uint64_t index)
{
    file->damage_count++;
    if (index && (!file->first_damage || index * RECORDING_BLOCK_SIZE < file->first_damage))
        file->first_damage = index * RECORDING_BLOCK_SIZE;
}

/* ---- The index ---- */

static void add_place(struct rank_file *file, uint64_t index)
{
    uint64_t head[3] = { 0 };
    uint64_t offset = index * RECORDING_BLOCK_SIZE;
    bool is_read =
        input_read(&file->input, head, MIN(sizeof head, file->input.size - offset), offset);
    struct block_place place = { head[0], head[1], index, (uint32_t)head[2] };

    /* Its writer ended between taking the place and filling it. */
    if (is_read && place.home == 0)
        return;
    if (is_read && place.home <= index && head[2] == block_used(place.used) &&
        place.used <= RECORDING_BLOCK_WORDS)
        buffer_append(&file->places, &place, sizeof place);
    else
        rank_file_note_damage(file, index);
}

/* A home and its copy may have one number. The home is then whole, unless it has been emptied. */
static int preference(const struct block_place *place)
{
    if (place->index != place->home)
        return 1;
    return place->used ? 0 : 2;
}

static int compare_places(const void *left, const void *right)
{
    const struct block_place *a = left;
    const struct block_place *b = right;

    if (a->home != b->home)
        return COMPARE(a->home, b->home);
    if (a->sequence != b->sequence)
        return COMPARE(a->sequence, b->sequence);
    return preference(a) != preference(b) ? preference(a) - preference(b)
                                          : COMPARE(a->index, b->index);
}

void rank_file_index(struct rank_file *file)
{
    uint64_t home_count = 0;
    size_t kept = 0;

    for (uint64_t index = 1; index * RECORDING_BLOCK_SIZE < file->input.size; index++)
        add_place(file, index);
    buffer_sort(&file->places, sizeof(struct block_place), compare_places);

    struct block_place *places = BUFFER_ITEMS(&file->places, struct block_place);
    BUFFER_FOR_EACH (const struct block_place, place, &file->places) {
        const struct block_place *last =
            kept && places[kept - 1].home == place->home ? &places[kept - 1] : NULL;

        home_count += place->index == place->home;
        if (last && last->sequence == place->sequence)
            continue;
        if (place->sequence != (last ? last->sequence + 1 : 0))
            rank_file_note_damage(file, 0);
        places[kept++] = *place;
    }
    file->places.length = kept * sizeof *places;
    if (home_count < file->header.lane_count)
        rank_file_note_damage(file, 0);
}

/* ---- Blocks ---- */

size_t rank_file_read(struct rank_file *file, const struct block_place *place, struct block *block)
{
    uint64_t offset = place->index * RECORDING_BLOCK_SIZE + offsetof(struct block, words);
    uint64_t seed = block_seed(place->home, place->sequence);
    size_t length =
        offset < file->input.size ? MIN(place->used, (file->input.size - offset) / 8) : 0;
    size_t whole = 0;

    if (!input_read(&file->input, block->words, length * 8, offset))
        length = 0;
    while (whole < length) {
        uint64_t head = block->words[whole];
        size_t count = record_length_of(head);

        if (count >= length - whole ||
            head != record_head(seed, record_type_of(head), &block->words[whole + 1], count))
            break;
        whole += 1 + count;
    }
    if (whole < place->used)
        rank_file_note_damage(file, place->index);
    progress_advance(RECORDING_BLOCK_SIZE);
    return whole;
}

void rank_file_excuse_if_live(struct rank_file *file)
{
    struct stat status;

    file->is_live = !file->input.spool && stat(file->input.path, &status) == 0 &&
                    (uint64_t)status.st_size > file->input.size;
    if (file->is_live)
        file->damage_count = file->first_damage = 0;
}

void rank_file_free(struct rank_file *file)
{
    input_free(&file->input);
    buffer_free(&file->places);
}
