#include "core/formats/torch_file.h"
