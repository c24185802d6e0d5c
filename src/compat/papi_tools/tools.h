/* What PAPI's utilities share. Their labels and columns are PAPI's, because scripts parse them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include <papi.h>

#include "base/util.h"

#define RULE "--------------------------------------------------------------------------------\n"

/* Ends the program with the reason if the result is an error. */
int tool_check(int result, const char *what);

/* Initialises the library, after answering -h and --help. */
void tool_begin(int argc, char **argv, const char *help);

/* The exit status: 1 if the output could not be written. */
/* Starts a component that starts on demand. */
const PAPI_component_info_t *tool_component(int component);

int tool_end(void);

__attribute__((noreturn)) void tool_refuse(const char *argument);

/* Whether the argument is one of the strings. */
#define TOOL_IS(argument, ...) tool_is_among(argument, (const char *[]){ __VA_ARGS__, NULL })
bool tool_is_among(const char *argument, const char *const *choices);

/* The argument after argv[*index], which moves on to it. */
const char *tool_value(char **argv, int *index);
int tool_number(char **argv, int *index, int lowest);

void *tool_allocate(size_t count, size_t size);
const PAPI_hw_info_t *tool_hardware(void);

/* The table of the machine that most utilities begin with. */
void tool_print_header(const char *title);

/* Starts with `code` as PAPI_PRESET_MASK, PAPI_UE_MASK or PAPI_NATIVE_MASK. */
struct walk {
    int code;
    int component;
    bool has_begun;
    PAPI_event_info_t info;
};

/* Moves to the next event, or to the current event's next mask, and describes it. */
bool tool_next_event(struct walk *walk);
bool tool_next_mask(struct walk *walk);

/* Puts the walk at a named event, which may be one that needs a mask. */
void tool_find(struct walk *walk, const char *name);

/* The part of a mask's name after its event's. */
const char *tool_mask_of(const char *name);

bool tool_is_derived(const PAPI_event_info_t *info);

/* A row of papi_avail's table. */
void tool_print_preset(const PAPI_event_info_t *info, bool with_availability);

/* An event set of the named events, and whether one more would fit it. */
int tool_set_of(char **names, int count);
bool tool_fits(int set, int code);
