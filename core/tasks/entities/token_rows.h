#pragma once

#include "core/data/examples.h"
#include "core/tasks/entities/spans.h"

#include <filesystem>

// Sentences that a file gives as tokens with a tag each.
namespace trainyard {

struct TokenRow {
    std::int64_t line = 0;
    Strings tokens;
    Strings tags;                          // as the file writes them; none if only the text is wanted
    std::vector<std::int64_t> tokenLines;  // if each token has a line of its own
};

// Whether people often call a column of tokens this.
bool isTokensName(std::string_view name);
// How surely a column of this name holds entity tags or spans. It is 0 for a name that says nothing.
int entityColumnRank(std::string_view name);

// The tokens joined by spaces, with no entities. Blank tokens are left out.
Example exampleOfTokens(const TokenRow& row);
// With the entities that the tags mark. `numberedTags` says what tags that are numbers stand for. Throws InputError.
Examples examplesOfTags(const std::vector<TokenRow>& rows, const Strings& numberedTags,
                        const std::filesystem::path& file);

// Those of a row that was read by this task. For any other row it is empty.
const EntityAnnotation& entityAnnotationOf(const Example& row);

}
