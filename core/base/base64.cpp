#include "core/base/base64.h"

#include <openssl/evp.h>

#include <vector>

namespace trainyard {

std::string toBase64(std::string_view bytes) {
    const std::vector<unsigned char> input(bytes.begin(), bytes.end());
    std::vector<unsigned char> text(bytes.size() / 3 * 4 + 5);
    const auto size = EVP_EncodeBlock(text.data(), input.data(), static_cast<int>(input.size()));
    return {text.begin(), text.begin() + size};
}

}
