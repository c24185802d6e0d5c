/* What the program is running on. */
#pragma once

#include <stdbool.h>

bool machine_is_virtual(void);

/* Valgrind ends a program that reads a counter in user space. */
bool machine_is_valgrind(void);
