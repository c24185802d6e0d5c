/* What the program is running on. */
#pragma once

#include <stdbool.h>

bool machine_is_virtual(void);

/* Valgrind ends a program that reads a counter in user space. */
bool machine_is_valgrind(void);

/* Whether cores run more than one thread. */
bool machine_has_smt_on(void);

/* Whether there are as many NUMA nodes with CPUs as there are sockets. */
bool machine_has_one_node_per_socket(void);
