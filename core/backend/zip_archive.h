#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>

namespace trainyard {

struct ByteRange {
    std::size_t offset = 0;
    std::size_t size = 0;
};

// Where each record lies in a file from torch.save, which stores them uncompressed. Throws if it is damaged.
std::map<std::string, ByteRange> torchArchiveRecords(const std::filesystem::path& file);

}
