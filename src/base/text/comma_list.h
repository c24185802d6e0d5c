/* Lists of names with commas between them, as the commands build them. */
#pragma once

/* `*list` is NULL or for free(). */
void comma_list_add(char **list, const char *names);
