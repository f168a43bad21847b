#include "core/compat/deprecated.h"
#include "core/federation/protocol.h"

namespace trainyard::federation {

using Terms TRAINYARD_DEPRECATED("use FederationSpec") = FederationSpec;
using UploadNote TRAINYARD_DEPRECATED("use UploadInfo") = UploadInfo;

}
