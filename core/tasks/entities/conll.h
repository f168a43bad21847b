#pragma once

#include "core/data/table.h"
#include "core/tasks/entities/token_rows.h"

// Files with a token on each line and a blank line after each sentence. Errors are InputError.
namespace trainyard {

// The extensions that always mean CoNLL.
const Strings& conllExtensions();

// Whether the task is known, so that columns of numbers can be taken for tags too.
enum class TagEvidence { Spelled, SpelledOrNumbered };

// By its extension, or for .txt, .tsv and .csv by its first lines.
bool isConll(const std::filesystem::path& file, const DataConfig& data, TagEvidence evidence);

struct ConllFile {
    Table table;                      // a row for each token
    std::vector<std::size_t> starts;  // each sentence's first row
};

ConllFile readConll(const std::filesystem::path& file, const DataConfig& data);

std::vector<TokenRow> taggedSentencesOf(const ConllFile& file, const DataConfig& data);
// For a file that need not have tags.
std::vector<TokenRow> untaggedSentencesOf(const ConllFile& file, const DataConfig& data);

}
