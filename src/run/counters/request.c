#include "run/counters/request.h"

#include <stdlib.h>

void request_free(struct count_request *request)
{
    free(request->events);
    free(request->metrics);
    free(request->details);
    groups_free(&request->groups);
}
