/* The versions of the format. Each is read by a file of its name. */
#pragma once

#include "trace/read/recording/rank_file.h"

extern const struct file_version file_version_1, file_version_2;
