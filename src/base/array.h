/* Arrays that grow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes room for element number `count` in the array that `address` points to. The array must have
 * grown by this function alone, which lets the count imply the capacity. On failure it is as it
 * was. */
bool array_make_room(void *address, size_t count, size_t element_size);

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may well be pointers */
#define ARRAY_MAKE_ROOM(array, count) array_make_room(&(array), (count), sizeof *(array))

struct int_list {
    int *items;
    size_t count;
};

bool int_list_add(struct int_list *list, int item);
bool int_list_has(const struct int_list *list, int item);
void int_list_sort(struct int_list *list);
void int_list_free(struct int_list *list);
