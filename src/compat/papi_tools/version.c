/* papi_version */
#include "compat/papi_tools/tools.h"

int main(int argc, char **argv)
{
    tool_begin(argc, argv, "\nPrints the version of PAPI's interface that libpapi.so has.\n");
    printf("PAPI Version: %d.%d.0.0\n", PAPI_VERSION_MAJOR(PAPI_VERSION),
           PAPI_VERSION_MINOR(PAPI_VERSION));
    return tool_end();
}
