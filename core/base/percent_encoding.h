#pragma once

#include <format>
#include <string>
#include <string_view>

namespace trainyard {

// As in a URL. The characters of `kept` stay as they are.
inline std::string percentEncoded(std::string_view text, std::string_view kept) {
    constexpr std::string_view unreserved = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
    std::string encoded;
    for (const char byte : text) {
        const bool plain = unreserved.find(byte) != std::string_view::npos || kept.find(byte) != std::string_view::npos;
        encoded += plain ? std::string(1, byte) : std::format("%{:02X}", static_cast<unsigned char>(byte));
    }
    return encoded;
}

}
