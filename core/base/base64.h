#pragma once

#include <string>
#include <string_view>

namespace trainyard {

std::string toBase64(std::string_view bytes);

}
