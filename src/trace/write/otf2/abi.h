/* The part of the binary interface of libotf2 3 that Tally uses. A result of 0 is success. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "base/guest/loader.h"

enum {
    OTF2_FOR_WRITING = 0,
    OTF2_PLAIN_FILES = 1,
    OTF2_UNCOMPRESSED = 1,
    OTF2_DO_FLUSH = 1,
    OTF2_INT64 = 8,
    OTF2_DOUBLE = 10,
    OTF2_OF_USER = 1, /* a paradigm */
    OTF2_OF_MPI = 4,
    OTF2_PROCESS = 1, /* a type of group of locations */
    OTF2_THREAD = 1,  /* a type of location */
    OTF2_METRICS_ONLY = 3,
    OTF2_FUNCTION = 1, /* a region's role */
    OTF2_ARTIFICIAL = 31,
    OTF2_COMMUNICATING_LOCATIONS = 4, /* a type of group */
    OTF2_COMMUNICATOR_RANKS = 5,
    OTF2_OTHER_METRIC = 0,
    OTF2_HOLDS_UNTIL_NEXT = 0x31,
    OTF2_DECIMAL = 1,
    OTF2_ASYNCHRONOUS = 2,
    OTF2_ABSTRACT_RECORDER = 1
};

#define OTF2_NONE UINT32_MAX

struct otf2_archive;
struct otf2_events;
struct otf2_local;
struct otf2_global;
struct otf2_attributes;

struct otf2_flushing {
    uint8_t (*before)(void *context, uint8_t file_type, uint64_t location, void *caller,
                      bool is_last);
    void *after;
};

struct otf2_memory {
    void *(*allocate)(void *context, uint8_t file_type, uint64_t location, void **own,
                      uint64_t size);
    void (*free_all)(void *context, uint8_t file_type, uint64_t location, void **own, bool is_last);
};

typedef int otf2_error_handler(void *context, const char *file, uint64_t line, const char *function,
                               int error, const char *format, va_list arguments);

/* An event begins with its writer, its attributes and its time. */
#define OTF2_EVENT struct otf2_events *, struct otf2_attributes *, uint64_t

/* clang-format off */
#define OTF2_CALLS(CALL) \
    CALL(otf2_error_handler *, on_error, OTF2_Error_RegisterCallback, otf2_error_handler *, void *) \
    CALL(const char *, describe, OTF2_Error_GetDescription, int) \
    CALL(struct otf2_archive *, open, OTF2_Archive_Open, const char *, const char *, uint8_t, uint64_t, uint64_t, uint8_t, uint8_t) \
    CALL(int, close, OTF2_Archive_Close, struct otf2_archive *) \
    CALL(int, set_creator, OTF2_Archive_SetCreator, struct otf2_archive *, const char *) \
    CALL(int, set_flushing, OTF2_Archive_SetFlushCallbacks, struct otf2_archive *, const struct otf2_flushing *, void *) \
    CALL(int, set_memory, OTF2_Archive_SetMemoryCallbacks, struct otf2_archive *, const struct otf2_memory *, void *) \
    CALL(int, set_serial, OTF2_Archive_SetSerialCollectiveCallbacks, struct otf2_archive *) \
    CALL(int, open_event_files, OTF2_Archive_OpenEvtFiles, struct otf2_archive *) \
    CALL(int, close_event_files, OTF2_Archive_CloseEvtFiles, struct otf2_archive *) \
    CALL(int, open_local_files, OTF2_Archive_OpenDefFiles, struct otf2_archive *) \
    CALL(int, close_local_files, OTF2_Archive_CloseDefFiles, struct otf2_archive *) \
    CALL(struct otf2_events *, get_events, OTF2_Archive_GetEvtWriter, struct otf2_archive *, uint64_t) \
    CALL(int, close_events, OTF2_Archive_CloseEvtWriter, struct otf2_archive *, struct otf2_events *) \
    CALL(struct otf2_local *, get_local, OTF2_Archive_GetDefWriter, struct otf2_archive *, uint64_t) \
    CALL(int, close_local, OTF2_Archive_CloseDefWriter, struct otf2_archive *, struct otf2_local *) \
    CALL(struct otf2_global *, get_global, OTF2_Archive_GetGlobalDefWriter, struct otf2_archive *) \
    CALL(struct otf2_attributes *, new_attributes, OTF2_AttributeList_New, void) \
    CALL(int, free_attributes, OTF2_AttributeList_Delete, struct otf2_attributes *) \
    CALL(int, add_attribute, OTF2_AttributeList_AddInt64, struct otf2_attributes *, uint32_t, int64_t) \
    CALL(int, add_real_attribute, OTF2_AttributeList_AddDouble, struct otf2_attributes *, uint32_t, double) \
    CALL(int, count_events, OTF2_EvtWriter_GetNumberOfEvents, struct otf2_events *, uint64_t *) \
    CALL(int, enter, OTF2_EvtWriter_Enter, OTF2_EVENT, uint32_t) \
    CALL(int, leave, OTF2_EvtWriter_Leave, OTF2_EVENT, uint32_t) \
    CALL(int, send, OTF2_EvtWriter_MpiSend, OTF2_EVENT, uint32_t, uint32_t, uint32_t, uint64_t) \
    CALL(int, receive, OTF2_EvtWriter_MpiRecv, OTF2_EVENT, uint32_t, uint32_t, uint32_t, uint64_t) \
    CALL(int, metric, OTF2_EvtWriter_Metric, OTF2_EVENT, uint32_t, uint8_t, const uint8_t *, const double *) \
    CALL(int, define_clock, OTF2_GlobalDefWriter_WriteClockProperties, struct otf2_global *, uint64_t, uint64_t, uint64_t, uint64_t) \
    CALL(int, define_string, OTF2_GlobalDefWriter_WriteString, struct otf2_global *, uint32_t, const char *) \
    CALL(int, define_attribute, OTF2_GlobalDefWriter_WriteAttribute, struct otf2_global *, uint32_t, uint32_t, uint32_t, uint8_t) \
    CALL(int, define_node, OTF2_GlobalDefWriter_WriteSystemTreeNode, struct otf2_global *, uint32_t, uint32_t, uint32_t, uint32_t) \
    CALL(int, define_process, OTF2_GlobalDefWriter_WriteLocationGroup, struct otf2_global *, uint32_t, uint32_t, uint8_t, uint32_t, uint32_t) \
    CALL(int, define_location, OTF2_GlobalDefWriter_WriteLocation, struct otf2_global *, uint64_t, uint32_t, uint8_t, uint64_t, uint32_t) \
    CALL(int, define_region, OTF2_GlobalDefWriter_WriteRegion, struct otf2_global *, uint32_t, uint32_t, uint32_t, uint32_t, uint8_t, uint8_t, uint32_t, uint32_t, uint32_t, uint32_t) \
    CALL(int, define_group, OTF2_GlobalDefWriter_WriteGroup, struct otf2_global *, uint32_t, uint32_t, uint8_t, uint8_t, uint32_t, uint32_t, const uint64_t *) \
    CALL(int, define_communicator, OTF2_GlobalDefWriter_WriteComm, struct otf2_global *, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t) \
    CALL(int, define_member, OTF2_GlobalDefWriter_WriteMetricMember, struct otf2_global *, uint32_t, uint32_t, uint32_t, uint8_t, uint8_t, uint8_t, uint8_t, int64_t, uint32_t) \
    CALL(int, define_metric, OTF2_GlobalDefWriter_WriteMetricClass, struct otf2_global *, uint32_t, uint8_t, const uint32_t *, uint8_t, uint8_t)
/* clang-format on */

struct otf2_calls {
    OTF2_CALLS(LIBRARY_MEMBER)
};

extern struct otf2_calls otf2;

/* Fills `otf2`. Logs the error if the library is not there. */
bool otf2_load(void);
