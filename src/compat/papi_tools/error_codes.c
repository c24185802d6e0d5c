/* papi_error_codes */
#include "compat/papi_tools/tools.h"

#define SHORT_RULE "----------------------------------\n"

int main(int argc, char **argv)
{
    tool_begin(argc, argv, "\nPrints PAPI's error codes with their meanings.\n");
    printf("\n" SHORT_RULE "For PAPI Version: %d.%d.0.0\n" SHORT_RULE,
           PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    for (int code = 0; code > -PAPI_NUM_ERRORS; code--)
        printf("Error code %4d: %s\n", code, PAPI_strerror(code));
    printf("There are %d error codes defined\n" SHORT_RULE "\n", PAPI_NUM_ERRORS);
    return tool_end();
}
