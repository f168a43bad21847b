#include "core/backend/zip_archive.h"

#include <caffe2/serialize/inline_container.h>

namespace trainyard {

std::map<std::string, ByteRange> torchArchiveRecords(const std::filesystem::path& file) {
    caffe2::serialize::PyTorchStreamReader reader(file.string());
    std::map<std::string, ByteRange> records;
    for (const auto& name : reader.getAllRecords())
        records[name] = {.offset = reader.getRecordOffset(name), .size = reader.getRecordSize(name)};
    return records;
}

}
