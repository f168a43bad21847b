#pragma once

#include "core/text/declared_step.h"
#include "core/text/unicode.h"

#include <memory>
#include <vector>

namespace trainyard {

// The `pattern` of a Replace or Split step: a string or a regular expression. Safe to share between threads.
class TextPattern {
public:
    explicit TextPattern(const DeclaredStep& step);

    // Appends the matches, in order. Throws InputError if the expression takes far too long on this text.
    void findIn(std::string_view text, std::vector<ByteRange>& matches) const;

private:
    struct Regex;

    std::string m_source;
    std::shared_ptr<const Regex> m_regex;
};

}
