#include "core/tensor/decoding.h"
