/* The families amd_smi and rocm_smi: two sets of names for amdgpu's files, which the kernel's
 * Documentation/gpu/amdgpu/thermal.rst describes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text/text.h"
#include "sources/node/discovery.h"
#include "sources/node/families/gpu_metrics.h"

#define DRM "/sys/class/drm"

enum {
    CARDS_MAX = 256
};

struct card {
    const char *folder;
    const char *hwmon;
    char address[32];
    int number;
};

/* A name is PREFIX:device=N and then SUFFIX. */
struct row {
    const char *prefix;
    const char *suffix;
    const char *file; /* in hwmon if it begins with a slash */
    const char *unit;
    double factor;
    const char *description;
};

#define COMMON_ROWS                                                                                \
    { "mem_total_VRAM", "", "mem_info_vram_total", "bytes", 1, "The GPU's own memory" },           \
        { "mem_usage_VRAM", "", "mem_info_vram_used", "bytes", 1, "How much of that is in use" },  \
        { "mem_total_VIS_VRAM",        "", "mem_info_vis_vram_total", "bytes", 1,                  \
          "What the CPU can see of it" },                                                          \
        { "mem_usage_VIS_VRAM",        "", "mem_info_vis_vram_used", "bytes", 1,                   \
          "How much of that is in use" },                                                          \
        { "mem_total_GTT", "", "mem_info_gtt_total",                                               \
          "bytes",         1,  "The host's memory that the GPU may map" },                         \
    {                                                                                              \
        "mem_usage_GTT", "", "mem_info_gtt_used", "bytes", 1, "How much of that is in use"         \
    }

static const struct row rocm_smi_rows[] = {
    COMMON_ROWS,
    { "busy_percent", "", "gpu_busy_percent", "%", 1, "How busy the GPU is" },
    { "memory_busy_percent", "", "mem_busy_percent", "%", 1, "How busy its memory is" },
    { "power_average", ":sensor=0", "/power1_average", "uW", 1, "Power, as a running mean" },
    { "current_socket_power", "", "/power1_input", "uW", 1, "Power" },
    { "power_cap", ":sensor=0", "/power1_cap", "uW", 1, "The power limit" },
    { "power_cap_range_min", ":sensor=0", "/power1_cap_min", "uW", 1, "The lowest power limit" },
    { "power_cap_range_max", ":sensor=0", "/power1_cap_max", "uW", 1, "The highest power limit" },
    { "temp_current", ":sensor=0", "/temp1_input", "millidegrees C", 1, "Temperature at the edge" },
    { "temp_current", ":sensor=1", "/temp2_input", "millidegrees C", 1, "The highest temperature" },
    { "temp_current", ":sensor=2", "/temp3_input", "millidegrees C", 1,
      "The memory's temperature" },
    { "gpu_clk_freq_System", ":current", "/freq1_input", "Hz", 1, "The GPU's clock" },
    { "gpu_clk_freq_Memory", ":current", "/freq2_input", "Hz", 1, "The memory's clock" },
    { 0 },
};

static const struct row amd_smi_rows[] = {
    COMMON_ROWS,
    { "gfx_activity", "", "gpu_busy_percent", "%", 1, "How busy the GPU is" },
    { "umc_activity", "", "mem_busy_percent", "%", 1, "How busy its memory is" },
    { "power_average", "", "/power1_average", "W", 1e-6, "Power, as a running mean" },
    { "power_current", "", "/power1_input", "W", 1e-6, "Power" },
    { "power_cap", "", "/power1_cap", "uW", 1, "The power limit" },
    { "power_cap_range_min", "", "/power1_cap_min", "uW", 1, "The lowest power limit" },
    { "power_cap_range_max", "", "/power1_cap_max", "uW", 1, "The highest power limit" },
    { "temp_current_sensor=0", "", "/temp1_input", "degrees C", 1e-3, "Temperature at the edge" },
    { "temp_current_sensor=1", "", "/temp2_input", "degrees C", 1e-3, "The highest temperature" },
    { "temp_current_sensor=2", "", "/temp3_input", "degrees C", 1e-3, "The memory's temperature" },
    { "clk_freq_sys_current", "", "/freq1_input", "Hz", 1, "The GPU's clock" },
    { "clk_freq_mem_current", "", "/freq2_input", "Hz", 1, "The memory's clock" },
    { 0 },
};

/* ---- Energy ---- */

static int read_energy(const struct probe *probe, int64_t *raw)
{
    uint64_t energy = 0;
    int result = gpu_metrics_read_energy(&energy, probe->path);

    *raw = (uint32_t)energy;
    return result;
}

/* The unit is 2^-16 J. Some firmware has only 32 bits of the counter, so only those are used. The
 * driver caches the firmware's answer for one tick of the kernel, which is at most 10 ms. */
static void add_energy(struct discovery *discovery, const struct card *card, const char *name,
                       size_t index)
{
    struct probe probe = { "Energy used",
                           "uJ",
                           .read = read_energy,
                           .factor = 1e6 / 0x1p16,
                           .wrap = { 1ULL << 32, 0x1p16 },
                           .step = { 10 * NS_PER_MS, .always_moves = true } };

    discovery_add_file(discovery, probe, card->folder, "gpu_metrics", "%s:device=%zu", name, index);
}

/* ---- Cards ---- */

static int compare_cards(const void *left_address, const void *right_address)
{
    const struct card *left = left_address;
    const struct card *right = right_address;
    int order = strcmp(left->address, right->address);

    return order ? order : left->number - right->number;
}

static bool identify(struct card *card, struct discovery *discovery, const char *entry)
{
    const char *digits = text_after(entry, "card");
    char text[512];
    uint64_t number;

    if (!digits || !text_to_u64(digits, &number))
        return false;
    *card =
        (struct card){ discovery_text(discovery, DRM "/%s/device", entry), .number = (int)number };
    if (sys_read(text, sizeof text, "%s/vendor", card->folder) < 0 || !text_same(text, "0x1002"))
        return false;
    sys_read(text, sizeof text, "%s/uevent", card->folder);

    const char *address = strstr(text, "PCI_SLOT_NAME=");
    text_copy(card->address, sizeof card->address, address ? address : "");

    struct name_list chips = discovery_list(discovery, "%s/hwmon", card->folder);
    card->hwmon =
        discovery_text(discovery, "%s/hwmon/%s", card->folder, chips.count ? chips.names[0] : "");
    return true;
}

/* AMD's own tools number the GPUs by their place on the bus. */
static void find(struct discovery *discovery, const struct row *rows, const char *energy_name)
{
    struct name_list entries = discovery_list(discovery, DRM);
    struct card cards[CARDS_MAX];
    size_t count = 0;

    for (size_t i = 0; i < entries.count && count < CARDS_MAX; i++)
        count += identify(&cards[count], discovery, entries.names[i]);
    qsort(cards, count, sizeof *cards, compare_cards);
    for (size_t i = 0; i < count; i++) {
        add_energy(discovery, &cards[i], energy_name, i);
        for (const struct row *row = rows; row->prefix; row++) {
            struct probe probe = { row->description, row->unit, .is_gauge = true,
                                   .factor = row->factor,
                                   .is_writable = strcmp(row->prefix, "power_cap") == 0 };
            bool is_in_hwmon = row->file[0] == '/';

            discovery_add_file(discovery, probe, is_in_hwmon ? cards[i].hwmon : cards[i].folder,
                               row->file + is_in_hwmon, "%s:device=%zu%s", row->prefix, i,
                               row->suffix);
        }
    }
}

static void find_amd_smi(struct discovery *discovery)
{
    find(discovery, amd_smi_rows, "energy_consumed");
}

static void find_rocm_smi(struct discovery *discovery)
{
    find(discovery, rocm_smi_rows, "energy_count");
}

#define ABSENCE "the kernel shows no GPU of AMD's in " DRM

static const struct source_traits amd_smi_traits = {
    "amd_smi",
    .usual_parts = { ":power_average", ":power_current", ":gfx_activity", ":mem_usage_VRAM" }
};

const struct family amd_smi_family = { "amd_smi", find_amd_smi, ABSENCE,
                                       .traits = &amd_smi_traits };
const struct family rocm_smi_family = { "rocm_smi", find_rocm_smi, ABSENCE };
