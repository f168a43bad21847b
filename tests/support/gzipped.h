#pragma once

#pragma push_macro("signals")
#undef signals  // Arrow uses the word as a name
#include <arrow/util/compression.h>
#pragma pop_macro("signals")

#include <string>

namespace trainyard::tests {

inline std::string gzipped(const std::string& text) {
    const auto codec = *arrow::util::Codec::Create(arrow::Compression::GZIP);
    const auto* input = reinterpret_cast<const std::uint8_t*>(text.data());
    std::string packed(codec->MaxCompressedLen(std::ssize(text), input), '\0');
    packed.resize(
        *codec->Compress(std::ssize(text), input, std::ssize(packed), reinterpret_cast<std::uint8_t*>(packed.data())));
    return packed;
}

}
