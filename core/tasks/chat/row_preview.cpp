#include "core/tasks/chat/row_preview.h"

#include "core/base/numbers.h"
#include "core/base/terminal_text.h"

#include <format>

namespace trainyard {
namespace {

std::string withoutLongMiddle(const std::string& text) {
    constexpr std::size_t keptAtEachEnd = 200;
    if (text.size() <= 3 * keptAtEachEnd) return text;
    const auto characterStart = [&](std::size_t place) {
        while (place > 0 && continuesCharacter(text[place])) --place;
        return place;
    };
    return text.substr(0, characterStart(keptAtEachEnd)) + " … " +
           text.substr(characterStart(text.size() - keptAtEachEnd));
}

std::string markedText(const std::vector<RowPiece>& pieces) {
    std::string text;
    for (const auto& piece : pieces) {
        const auto shown = withoutLongMiddle(piece.text);
        if (piece.cut)
            text += "⟦" + shown + "⟧";
        else
            text += piece.learnt ? "«" + shown + "»" : shown;
    }
    return "  " + replaced(printable(text), "\n", "\n  ");
}

}

std::string previewText(const RowPreview& preview) {
    const bool isCut =
        std::ranges::any_of(preview.pieces, &RowPiece::cut) || std::ranges::any_of(preview.rejected, &RowPiece::cut);
    auto text = std::format("Line {} as the model gets it: {}, of which {} are «learnt»{}\n{}", preview.line,
                            countOf(preview.tokens, "token"), formatCount(preview.learntTokens),
                            isCut ? "; more are ⟦cut⟧" : "", markedText(preview.pieces));
    if (!preview.rejected.empty()) text += "\nIts rejected answer:\n" + markedText(preview.rejected);
    return text;
}

}
