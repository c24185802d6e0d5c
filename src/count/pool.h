/* The memory of sets. It is never freed and is reused late, so a call with a closed set's handle
 * finds a closed set. */
#pragma once

#include "count/set.h"

/* A stopped set with an empty body, or NULL if memory ran out. */
struct tally_set *pool_take(void);

/* Makes the set known to fork(), once it is whole. */
void pool_publish(struct tally_set *set);
void pool_withdraw(struct tally_set *set);

/* For a forked child. The others follow by `next`. */
struct tally_set *pool_first_published(void);

void pool_give_back(struct tally_set *set);

/* Programs open and close the same set for each task. So the last set that was closed is kept whole
 * as the spare, which takes no lock and no system call. False if there is one already, or unless
 * the set is plain, stopped and the calling thread's. The caller must then discard it. */
bool pool_keep_spare(struct tally_set *set);

/* Withdraws the spare, or returns NULL. */
struct tally_set *pool_take_spare(void);
