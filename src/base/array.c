#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool array_make_room(void *address, size_t count, size_t element_size)
{
    bool is_full = (count & (count - 1)) == 0;
    void *array;

    if (!is_full)
        return true;
    memcpy(&array, address, sizeof array);
    array = reallocarray(array, count ? 2 * count : 1, element_size);
    if (!array)
        return false;
    memcpy(address, &array, sizeof array);
    return true;
}

bool int_list_add(struct int_list *list, int item)
{
    if (!ARRAY_MAKE_ROOM(list->items, list->count))
        return false;
    list->items[list->count++] = item;
    return true;
}

bool int_list_has(const struct int_list *list, int item)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

static int compare_ints(const void *left, const void *right)
{
    int a = *(const int *)left;
    int b = *(const int *)right;

    return (a > b) - (a < b);
}

void int_list_sort(struct int_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_ints);
}

void int_list_free(struct int_list *list)
{
    free(list->items);
    *list = (struct int_list){ 0 };
}
