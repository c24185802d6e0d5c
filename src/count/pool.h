/* The memory of sets. It is never freed and is reused late, so a call with a closed set's handle
 * finds a closed set. */
#pragma once

#include "count/set.h"

/* A stopped set with an empty body, or NULL if memory ran out. */
struct tally_set *pool_take(void);

/* Makes the set known to fork(), once it is whole. */
void pool_publish(struct tally_set *set);
void pool_withdraw(struct tally_set *set);

void pool_give_back(struct tally_set *set);
