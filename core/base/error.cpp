#include "core/base/error.h"

namespace trainyard {

std::string describe(const Problem& problem) {
    std::string text = problem.file.string();
    if (!text.empty()) text += (problem.line > 0 ? ":" + std::to_string(problem.line) : "") + ": ";
    const auto sentence = [](const std::string& words) {
        return words.ends_with('.') || words.ends_with('?') ? words : words + ".";
    };
    text += sentence(problem.cause);
    return problem.remedy.empty() ? text : text + " " + sentence(problem.remedy);
}

Problem problemOf(const std::exception& error) {
    if (const auto* ours = dynamic_cast<const Error*>(&error)) return ours->problem();
    if (const auto* file = dynamic_cast<const std::filesystem::filesystem_error*>(&error))
        return {.file = file->path1(), .cause = file->code().message()};
    if (dynamic_cast<const std::bad_alloc*>(&error))
        return {.cause = "There is not enough memory", .remedy = "Lower train.batch_size or data.max_length"};
    const std::string text = error.what();
    if (text.starts_with("CUDA out of memory"))
        return {.cause = "There is not enough memory on the GPU",
                .remedy = "Set train.recompute to true, or lower train.batch_size or data.max_length"};
    return {.cause = text.substr(0, text.find('\n'))};  // LibTorch appends a stack trace
}

}
