#include "core/compat/deprecated.h"
#include "core/train/callbacks/pause_and_save.h"

namespace trainyard {

using Steering TRAINYARD_DEPRECATED("use PauseAndSave") = PauseAndSave;

}
