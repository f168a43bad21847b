#include "core/compat/deprecated.h"
#include "core/tasks/generation/generator.h"

namespace trainyard {

using Writer TRAINYARD_DEPRECATED("use Generator") = Generator;

}
