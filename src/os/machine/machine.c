#include "os/machine/machine.h"

#include <stdatomic.h>
#include <stdint.h>

#include "base/text/text.h"
#include "os/files.h"
#include "os/machine/cpus.h"

static bool cpu_reports_hypervisor(void)
{
    char flags[4096];

    /* The first CPU's entry is enough. */
    return sys_read(flags, sizeof flags, "/proc/cpuinfo") == 0 &&
           text_contains(flags, " hypervisor");
}

static bool shows_signs_of_hypervisor(void)
{
    static const char *const signs[] = { "qemu", "kvm", "vmware", "virt", "xen", "compute engine" };
    static const char *const files[] = { "/sys/class/dmi/id/sys_vendor",
                                         "/sys/class/dmi/id/product_name",
                                         "/sys/firmware/devicetree/base/compatible" };
    char text[128];

    for (size_t file = 0; file < LENGTH(files); file++) {
        sys_read(text, sizeof text, "%s", files[file]);
        for (size_t sign = 0; sign < LENGTH(signs); sign++)
            if (text_contains(text, signs[sign]))
                return true;
    }
    return cpu_reports_hypervisor();
}

/* Remembered, since a listing asks once for each event that it cannot count. */
bool machine_is_virtual(void)
{
    static atomic_bool is_known;
    static atomic_bool is_virtual;

    if (!is_known) {
        is_virtual = shows_signs_of_hypervisor();
        is_known = true;
    }
    return is_virtual;
}

bool machine_has_smt_on(void)
{
    return sys_read_long(0, "/sys/devices/system/cpu/smt/active") == 1;
}

/* Reads a list such as "0-3,8". It is empty if the file cannot be read. */
static struct int_list read_list(const char *path)
{
    char text[CPU_LIST_TEXT_MAX];
    struct int_list list;

    if (sys_read(text, sizeof text, "%s", path) < 0 || cpus_parse(&list, text) < 0)
        return (struct int_list){ 0 };
    return list;
}

bool machine_has_one_node_per_socket(void)
{
    struct int_list nodes = read_list("/sys/devices/system/node/has_cpu");
    struct int_list cpus = read_list("/sys/devices/system/cpu/online");
    struct int_list sockets = { 0 };

    for (size_t i = 0; i < cpus.count; i++) {
        int socket = (int)sys_read_long(
            0, "/sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpus.items[i]);

        if (!int_list_has(&sockets, socket) && !int_list_add(&sockets, socket))
            break;
    }

    bool holds = nodes.count > 0 && nodes.count == sockets.count;
    int_list_free(&nodes);
    int_list_free(&cpus);
    int_list_free(&sockets);
    return holds;
}

/* Valgrind takes these rotations, which change nothing on a real CPU, as a client request. */
bool machine_is_valgrind(void)
{
    enum {
        RUNNING_ON_VALGRIND = 0x1001
    };
    volatile uint64_t request[6] = { RUNNING_ON_VALGRIND };

#if defined(__x86_64__)
    uint64_t answer = 0;

    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(request)
                     : "cc", "memory");
    return answer != 0;
#elif defined(__aarch64__)
    register uint64_t answer __asm__("x3") = 0;
    register volatile uint64_t *address __asm__("x4") = request;

    __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61;"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(address)
                     : "cc", "memory");
    return answer != 0;
#else
    (void)request;
    return false;
#endif
}
