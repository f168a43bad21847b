#include "core/base/format_instantiation.h"

#ifdef TRAINYARD_FORMAT_SCANNER
template class TRAINYARD_FORMAT_SCANNER;
#endif
