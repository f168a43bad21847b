#include "core/train/base_model.h"

#include "core/base/files.h"
#include "core/store/checkpoints.h"
#include "core/tasks/choice.h"
#include "core/tasks/registry.h"
#include "core/text/learnt_chat_tokenizer.h"

#include <format>

namespace trainyard {
namespace {

void checkKindOfModel(const Config& config, const ModelSource& model) {
    const bool isDecoder = model.spec.isDecoder();
    if (isDecoder == taskNamed(config.task).needsDecoder()) return;
    Strings fitting;
    for (const auto* task : registeredTasks())
        if (task->needsDecoder()) fitting.push_back(task->names().front().name);
    const auto remedy = std::format("Leave out model.base, which gives {}", defaultBaseOf(config.task));
    throw config.errorAt("model.base",
                         std::format("{} is {}, and the task {} needs {}", config.model.base,
                                     isDecoder ? "a decoder" : "an encoder", config.task,
                                     isDecoder ? "an encoder" : "a decoder"),
                         isDecoder ? std::format("{}, or set task to {}", remedy, join(fitting, " or ")) : remedy);
}

}

std::string defaultBaseOf(const std::string& task) {
    return taskNamed(task).needsDecoder() ? std::string(defaultChatBase) : ModelConfig().base;
}

std::string baseFor(const Config& config, const std::string& task) {
    return isSetByUser(config, "model.base") ? config.model.base : defaultBaseOf(task);
}

ModelSource openBaseModel(Config& config, const Examples& rows, const Watcher& watcher, const PlanOptions& options) {
    auto& base = config.model.base;
    base = baseFor(config, config.task);
    if (!options.modelStandIn.empty()) return openModel(options.modelStandIn.string(), "", watcher);
    if (base == scratchModelName) {
        const auto vocabulary = options.vocabulary.empty() ? scratchVocabulary(config.task, rows) : options.vocabulary;
        return taskNamed(config.task).needsDecoder() ? scratchDecoder(vocabulary) : scratchModel(vocabulary);
    }
    if (std::filesystem::is_directory(base)) base = resolvePath(modelFolderOf(base)).string();
    auto model = openModelWithoutWeights(base, options.modelRevision, watcher);
    checkKindOfModel(config, model);
    // An encoder's recipe goes by its weights, which may hold a head or a pooling layer.
    if (!model.spec.isDecoder()) fetchWeights(model, watcher);
    return model;
}

std::string scratchVocabulary(const std::string& task, const Examples& rows, std::string_view alsoFrom) {
    return taskNamed(task).needsDecoder() ? learnChatTokenizer(vocabularyTexts(rows, alsoFrom))
                                          : vocabularyOf(rows, alsoFrom);
}

std::vector<std::string_view> vocabularyTexts(const Examples& rows, std::string_view alsoFrom) {
    std::vector<std::string_view> texts{alsoFrom};
    for (const auto& row : rows) {
        std::ranges::copy(row.sources(), std::back_inserter(texts));
        texts.insert(texts.end(), row.targets.begin(), row.targets.end());
        if (!row.context.empty()) texts.emplace_back(row.context);
    }
    return texts;
}

}
