#include "compat/papi/sets/slots.h"

struct slot slots[HANDLE_COUNT];
