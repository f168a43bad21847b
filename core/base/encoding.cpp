#include "core/base/encoding.h"

#include "core/base/error.h"
#include "core/base/strings.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <format>

namespace trainyard {

std::string decodeText(std::string_view bytes, const std::string& encoding, const std::filesystem::path& file) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUConverterPointer source(ucnv_open(encoding.c_str(), &status));
    const icu::LocalUConverterPointer target(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(source.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    if (U_FAILURE(status))
        throw InputError({.key = "data.encoding",
                          .cause = std::format("data.encoding is {}, which is not known", inQuotes(encoding)),
                          .remedy = "Use a name such as UTF-8, windows-1252, UTF-16 or GB18030"});
    std::string text;
    if (bytes.empty()) return text;
    std::array<char, 16384> block{};
    std::array<UChar, 1024> pivot{};
    UChar* pivotSource = pivot.data();
    UChar* pivotTarget = pivot.data();
    const char* input = bytes.data();
    do {
        status = U_ZERO_ERROR;
        char* output = block.data();
        ucnv_convertEx(target.getAlias(), source.getAlias(), &output, block.data() + block.size(), &input,
                       bytes.data() + bytes.size(), pivot.data(), &pivotSource, &pivotTarget,
                       pivot.data() + pivot.size(), false, true, &status);
        text.append(block.data(), output);
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (U_FAILURE(status) || text.find('\0') != std::string::npos)
        throw InputError({file, std::ranges::count(text.substr(0, text.find('\0')), '\n') + 1, "data.encoding",
                          std::format("This is not {} text{}", encoding,
                                      text.find('\0') == std::string::npos ? "" : ": it holds a NUL byte"),
                          "Save it as UTF-8, or name its encoding in data.encoding, such as windows-1252 or UTF-16"});
    if (text.starts_with("\ufeff")) text.erase(0, 3);
    return text;
}

std::string withLineFeeds(std::string text) {
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    return text;
}

}
