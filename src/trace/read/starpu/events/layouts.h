/* Every layout that StarPU has given its events. */
#pragma once

#include "trace/read/starpu/event.h"

/* By rising code. Of the layouts that suit a record, the first is right. */
extern const struct layout layouts[];
extern const size_t layout_count;
