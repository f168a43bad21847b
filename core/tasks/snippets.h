#pragma once

#include "core/config/config.h"
#include "core/tasks/task_export.h"

// The parts that the tasks' Python snippets share. Each is whole lines, unless it says otherwise.
namespace trainyard {

// A string literal that holds exactly this text, on one line.
std::string pythonText(const std::string& text);
// Puts each value in place of its {key} in the pattern. The values and all other braces stay as they are.
std::string filledIn(std::string_view pattern, const std::map<std::string, std::string>& values);

// Imports what is needed, and defines `tokenizer` and either `model` or, for ONNX, `session`. `architecture` is how
// transformers' class ends, such as ForMaskedLM.
std::string loadingLines(const SnippetSetup& setup, const std::string& architecture);
// The arguments after the texts in a call of the tokenizer. No whole line.
std::string tokenizerOptions(const SnippetSetup& setup, std::int64_t maxLength);
// Defines with_confidence(answer, confidence), which adds the keys confidence and unsure. Empty with no least
// confidence.
std::string confidenceLines(const SnippetSetup& setup);

// For a head that scores whole texts or pairs: the start of predict(), up to the line that defines `inputs`.
std::string wholeTextLines(const SnippetSetup& setup, const DataConfig& data);
// A call of that predict() whose result is printed.
std::string wholeTextExample(const DataConfig& data);
Strings wholeTextLimits(const DataConfig& data);

}
