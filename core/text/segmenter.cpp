#include "core/text/segmenter.h"

#include "core/text/normalizers.h"
#include "core/text/pre_tokenizers.h"
#include "core/text/token_sink.h"

#include <stdexcept>

namespace trainyard {

void Segmenter::normalizeAligned(AlignedText& text) const {
    if (text.tracked()) throw std::logic_error("This segmenter gives no offsets");
    text = AlignedText(normalize(text.view()), false);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): an override rewrites the text.
void Segmenter::appendAligned(AlignedText normalized, TokenSink& sink) const {
    if (normalized.tracked()) throw std::logic_error("This segmenter gives no offsets");
    append(normalized.view(), sink.ids());
}

Strings bertWords(std::string_view text, const WordPieceOptions& options) {
    AlignedText normalized(text, false);
    normalizeAsBert(normalized, options, true);
    Words words(std::move(normalized));
    splitAsBert(words);
    Strings list;
    for (const auto range : words.ranges) list.emplace_back(words.text.view(range));
    return list;
}

}
