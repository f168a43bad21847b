#include "core/session/previewer.h"
