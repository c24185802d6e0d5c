/* Hardware breakpoints: mem:ADDRESS[/LENGTH][:rwx][:MODIFIERS]. */
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/error.h"
#include "base/text/text.h"
#include "sources/perf/names/parsers.h"

#if defined(__x86_64__)
enum {
    INSTRUCTION_LENGTH = sizeof(long)
};
#else
enum {
    INSTRUCTION_LENGTH = 4
};
#endif

/* Takes "rw" or the like off the front of the modifiers. */
static unsigned take_access(char **modifiers)
{
    unsigned access = 0;

    if (!*modifiers || strspn(*modifiers, "rwxRWX") != strcspn(*modifiers, ":"))
        return HW_BREAKPOINT_RW;

    const char *letters = strsep(modifiers, ":");
    if (strpbrk(letters, "rR"))
        access |= HW_BREAKPOINT_R;
    if (strpbrk(letters, "wW"))
        access |= HW_BREAKPOINT_W;
    if (strpbrk(letters, "xX"))
        access |= HW_BREAKPOINT_X;
    return access;
}

int breakpoint_parse(char *name, struct parsed_event *parsed)
{
    if (!text_after(name, "mem:"))
        return TALLY_ENOEVENT;

    char *length_text = spec_cut(name);
    char *modifiers = spec_cut(length_text);
    const char *address_text = strsep(&length_text, "/");
    unsigned access = take_access(&modifiers);
    uint64_t length = access == HW_BREAKPOINT_X ? INSTRUCTION_LENGTH : HW_BREAKPOINT_LEN_4;
    uint64_t address;

    if (!text_to_u64(address_text, &address))
        return fail(TALLY_EMODIFIER, "a breakpoint needs an address, as in mem:0x404040/8:w");
    if (length_text && (!text_to_u64(length_text, &length) || length == 0 || length > 8))
        return fail(TALLY_EMODIFIER, "a breakpoint covers 1 to 8 bytes");
    if (access == 0 || (access & HW_BREAKPOINT_X && access != HW_BREAKPOINT_X))
        return fail(TALLY_EMODIFIER, "a breakpoint watches r, w, rw or x");

    parsed->spec.attr.type = PERF_TYPE_BREAKPOINT;
    parsed->spec.attr.bp_type = access;
    parsed->spec.attr.bp_addr = address;
    parsed->spec.attr.bp_len = length;
    parsed->event.kind = TALLY_KIND_BREAKPOINT;
    parsed->event.description = "Accesses to one address";
    return spec_apply_modifiers(&parsed->spec, modifiers);
}
