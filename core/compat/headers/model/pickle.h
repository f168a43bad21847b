#include "core/formats/pickle.h"
