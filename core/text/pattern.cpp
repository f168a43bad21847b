#include "core/text/pattern.h"

#include "core/base/error.h"
#include "core/base/strings.h"

#include <unicode/regex.h>
#include <unicode/utext.h>

#include <format>

namespace trainyard {
namespace {

// The files are written for Oniguruma. ICU accepts these constructs too, but with another meaning.
std::string_view foreignConstruct(std::string_view source) {
    bool inCount = false;
    for (std::size_t at = 0; at < source.size(); ++at) {
        const auto rest = source.substr(at);
        for (const std::string_view construct : {"\\h", "\\H", "\\v", "\\Q", "(?m", "(?im"})
            if (rest.starts_with(construct)) return construct;
        if (inCount && rest.starts_with("}+")) return "{n,m}+";
        inCount = rest[0] == '{' || (inCount && (rest[0] == ',' || (rest[0] >= '0' && rest[0] <= '9')));
        if (rest[0] == '\\') ++at;
    }
    return {};
}

}

struct TextPattern::Regex {
    std::unique_ptr<icu::RegexPattern> compiled;
};

TextPattern::TextPattern(const DeclaredStep& step) {
    const auto& pattern = step.required("pattern");
    const bool isRegex = pattern.contains("Regex");
    m_source = valueOr<std::string>(pattern, isRegex ? "Regex" : "String", "");
    if (m_source.empty()) throw step.unsupported("pattern");
    if (!isRegex) return;

    const auto refusal = [&](std::string_view why) {
        return std::invalid_argument(
            std::format("the pattern {} of its {} step is not supported ({})", inQuotes(m_source), step.type(), why));
    };
    if (const auto construct = foreignConstruct(m_source); !construct.empty()) throw refusal(construct);
    UErrorCode status = U_ZERO_ERROR;
    auto regex = std::make_shared<Regex>();
    regex->compiled.reset(icu::RegexPattern::compile(icu::UnicodeString::fromUTF8(m_source),
                                                     UREGEX_MULTILINE | UREGEX_UNIX_LINES, status));
    if (U_FAILURE(status)) throw refusal(u_errorName(status));
    m_regex = std::move(regex);
}

void TextPattern::findIn(std::string_view text, std::vector<ByteRange>& matches) const {
    if (!m_regex) {
        for (auto at = text.find(m_source); at != std::string_view::npos; at = text.find(m_source, matches.back().end))
            matches.push_back({at, at + m_source.size()});
        return;
    }
    UErrorCode status = U_ZERO_ERROR;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is passed too.
    const icu::LocalUTextPointer input(utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
    const std::unique_ptr<icu::RegexMatcher> matcher(m_regex->compiled->matcher(status));
    if (U_SUCCESS(status)) {
        matcher->reset(input.getAlias());
        // ICU counts steps of its engine here, not time, so the limit falls alike on every machine.
        matcher->setTimeLimit(static_cast<std::int32_t>(2000 + text.size() / 100), status);
        matcher->setStackLimit(1 << 28, status);
    }
    auto lastEnd = std::string_view::npos;
    while (U_SUCCESS(status) && matcher->find(status)) {
        const ByteRange match{static_cast<std::size_t>(matcher->start64(status)),
                              static_cast<std::size_t>(matcher->end64(status))};
        // Oniguruma gives no empty match directly after another match.
        if (!match.empty() || match.end != lastEnd) matches.push_back(match);
        lastEnd = match.end;
    }
    if (U_FAILURE(status))
        throw InputError({.key = "model.base",
                          .cause = std::format("The tokenizer's pattern {} gave up on the text {}", inQuotes(m_source),
                                               inQuotes(text)),
                          .remedy = "Shorten that text, or correct the pattern in tokenizer.json"});
}

}
