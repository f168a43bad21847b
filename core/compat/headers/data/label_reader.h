#include "core/tasks/classification/label_reader.h"
