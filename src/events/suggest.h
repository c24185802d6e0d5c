/* "Did you mean ...?" */
#pragma once

/* Records why a name is unknown: the nearest known name, or else the hint that a source has left
 * in tally_last_error(). */
void suggest_explain_unknown(const char *name);
