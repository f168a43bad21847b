#include "core/tensor/tensor_data.h"
