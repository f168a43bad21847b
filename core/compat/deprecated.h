#pragma once

// Old names warn only on request, so that programs built with -Werror go on building.
#ifdef TRAINYARD_WARN_DEPRECATED
#define TRAINYARD_DEPRECATED(advice) [[deprecated(advice)]]
#else
#define TRAINYARD_DEPRECATED(advice)
#endif
