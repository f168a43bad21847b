// The release gave backend::mixKey and backend::Dropout through this header.
#include "core/backend/kernels/dropout.h"
