#include "core/base/digest.h"

#include "core/base/error.h"

#include <openssl/evp.h>

#include <array>
#include <format>
#include <fstream>
#include <memory>
#include <vector>

namespace trainyard {
namespace {

// Hashes `start`, then the file if there is one. Reading in blocks keeps large files out of our memory.
std::string digest(const EVP_MD* algorithm, std::string_view start, const std::filesystem::path& file = {}) {
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    EVP_DigestInit_ex(context.get(), algorithm, nullptr);
    EVP_DigestUpdate(context.get(), start.data(), start.size());
    if (!file.empty()) {
        std::ifstream input(file, std::ios::binary);
        std::vector<char> block(std::size_t{1} << 18U);
        while (input.read(block.data(), std::ssize(block)) || input.gcount() > 0)
            EVP_DigestUpdate(context.get(), block.data(), input.gcount());
        if (!input.eof()) throw InputError({.file = file, .cause = "Could not read this file"});
    }
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    unsigned size = 0;
    EVP_DigestFinal_ex(context.get(), bytes.data(), &size);
    std::string text;
    for (unsigned i = 0; i < size; ++i) text += std::format("{:02x}", bytes[i]);
    return text;
}

}

std::string sha256(std::string_view bytes) { return digest(EVP_sha256(), bytes); }

std::string sha256OfFile(const std::filesystem::path& file) { return digest(EVP_sha256(), "", file); }

std::string gitBlobId(const std::filesystem::path& file) {
    return digest(EVP_sha1(), "blob " + std::to_string(std::filesystem::file_size(file)) + '\0', file);
}

}
