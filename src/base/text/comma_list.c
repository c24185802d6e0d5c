#include "base/text/comma_list.h"

#include <stdlib.h>

#include "base/command/log.h"

void comma_list_add(char **list, const char *names)
{
    char *joined = must_format("%s%s%s", *list ? *list : "", *list ? "," : "", names);

    free(*list);
    *list = joined;
}
