#include "core/tasks/proposal.h"
