/* Counting sets keep how often each element has been inserted and not removed. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/guest/signals.h"
#include "compat/sde/counter.h"

struct element {
    struct element *next;
    struct element **link;
    uint32_t count;
    uint32_t type_id;
    size_t size;
    size_t key_size;
    const void *bytes;
};

struct counting_set {
    void *tree; /* tsearch()'s */
    struct element *elements;
};

static int compare(const void *left_element, const void *right_element)
{
    const struct element *left = left_element;
    const struct element *right = right_element;

    if (left->type_id != right->type_id)
        return left->type_id < right->type_id ? -1 : 1;
    if (left->key_size != right->key_size)
        return left->key_size < right->key_size ? -1 : 1;
    return memcmp(left->bytes, right->bytes, left->key_size);
}

void counting_set_free(struct counting_set *set)
{
    if (set)
        tdestroy(set->tree, free);
    free(set);
}

static void free_list(cset_list_object_t *list)
{
    while (list) {
        cset_list_object_t *next = list->next;

        free(list->ptr);
        free(list);
        list = next;
    }
}

bool counting_set_copy(const struct counting_set *set, void **copy)
{
    cset_list_object_t *list = NULL;

    for (const struct element *element = set->elements; element; element = element->next) {
        cset_list_object_t *node = malloc(sizeof *node);
        void *bytes = node ? malloc(element->size) : NULL;

        if (!bytes) {
            free(node);
            free_list(list);
            return false;
        }
        *node = (cset_list_object_t){ element->count, element->type_id, element->size,
                                      memcpy(bytes, element->bytes, element->size), list };
        list = node;
    }
    *copy = list;
    return true;
}

int papi_sde_create_counting_set(papi_handle_t library, const char *name, void **handle)
{
    DEFER_SIGNALS;
    struct counting_set *set = calloc(1, sizeof *set);
    struct sde_counter *counter;

    if (!set)
        return SDE_ENOMEM;
    sde_lock();

    int result = counter_define(&counter, library, name, "",
                                (struct definition){ COUNTING_SET, .set = set });
    sde_unlock();
    if (result != SDE_OK)
        free(set);
    else if (handle)
        *handle = counter;
    return result;
}

static int insert(struct counting_set *set, const struct element *key)
{
    struct element *const *found = tfind(key, &set->tree, compare);

    if (found) {
        (*found)->count++;
        return SDE_OK;
    }

    struct element *element = malloc(sizeof *element + key->size);
    if (!element)
        return SDE_ENOMEM;
    *element = *key;
    element->count = 1;
    element->bytes = memcpy(element + 1, key->bytes, key->size);
    if (!tsearch(element, &set->tree, compare)) {
        free(element);
        return SDE_ENOMEM;
    }
    element->next = set->elements;
    element->link = &set->elements;
    if (set->elements)
        set->elements->link = &element->next;
    set->elements = element;
    return SDE_OK;
}

static int remove_one(struct counting_set *set, const struct element *key)
{
    struct element *const *found = tfind(key, &set->tree, compare);
    struct element *element = found ? *found : NULL;

    if (element && --element->count == 0) {
        tdelete(key, &set->tree, compare);
        *element->link = element->next;
        if (element->next)
            element->next->link = element->link;
        free(element);
    }
    return SDE_OK;
}

static int change(const struct sde_counter *counter, const struct element *key,
                  int (*operation)(struct counting_set *, const struct element *))
{
    if (!counter || !key->bytes || key->size == 0 || key->key_size > key->size)
        return SDE_EINVAL;
    sde_lock();

    int result = counter->is.set ? operation(counter->is.set, key) : SDE_EINVAL;
    sde_unlock();
    return result;
}

int papi_sde_counting_set_insert(void *set, size_t size, size_t key_size, const void *element,
                                 uint32_t type_id)
{
    struct element key = {
        .type_id = type_id, .size = size, .key_size = key_size, .bytes = element
    };

    return change(set, &key, insert);
}

int papi_sde_counting_set_remove(void *set, size_t key_size, const void *element, uint32_t type_id)
{
    struct element key = {
        .type_id = type_id, .size = key_size, .key_size = key_size, .bytes = element
    };

    return change(set, &key, remove_one);
}
