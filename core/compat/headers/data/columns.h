#include "core/compat/deprecated.h"

namespace trainyard {

enum class Purpose { Classification, Generation };

TRAINYARD_DEPRECATED("use Answers")
inline Purpose purposeOf(const Config& config) {
    return config.generates() ? Purpose::Generation : Purpose::Classification;
}
TRAINYARD_DEPRECATED("pass Answers")
void settleHeader(Table& table, const DataConfig& data, Purpose purpose);
TRAINYARD_DEPRECATED("pass Answers")
std::vector<Table> openTables(const std::filesystem::path& path, const DataConfig& data, Purpose purpose,
                              Strings& warnings);

}
