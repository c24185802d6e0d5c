/* What the program is running on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool machine_is_virtual(void);

/* Valgrind ends a program that reads a counter in user space. */
bool machine_is_valgrind(void);

/* Stores an id such as "arm-41-d03" (implementer and part), or "" if the CPU is of another make
 * or the cores are of several kinds. Returns 0 or a negative errno value. */
int machine_cpu_id(char *id, size_t size);
