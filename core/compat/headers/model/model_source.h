#include "core/models/model_source.h"
