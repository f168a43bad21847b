#pragma once

#include <string>
#include <string_view>

// A file's name is any bytes, but JSON, YAML and Qt hold only Unicode. Inside Trainyard a name keeps its bytes, and
// this pair carries it into and out of those. A byte that is not part of any UTF-8 character travels as the private-use
// character U+10FE00 plus its value. All other text stays as it is, so either may be applied to any text, and twice.
namespace trainyard {

std::string pathToText(std::string_view bytes);
std::string pathFromText(std::string_view text);
inline bool isUtf8(std::string_view bytes) { return pathToText(bytes) == bytes; }

}
