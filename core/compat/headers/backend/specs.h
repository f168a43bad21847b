#include "core/tensor/specs.h"
