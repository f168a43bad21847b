#include "core/predict/model_settings.h"

#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/data/labels.h"

#include <format>
#include <set>

namespace trainyard {
namespace {

using SettingKeys = std::set<std::string>;

bool changesHowItAnswers(const std::string& key) {
    static const SettingKeys ofTheModel{"data.max_length",
                                        "data.max_target_length",
                                        "generation.beam_size",
                                        "generation.length_penalty",
                                        "generation.max_new_tokens",
                                        "generation.no_repeat_ngram",
                                        "generation.temperature",
                                        "generation.top_p",
                                        "generation.stop",
                                        "data.system",
                                        "data.plain_text",
                                        "model.chat_template",
                                        "generation.continuous_position",
                                        "generation.target_type",
                                        "generation.weight_sharing",
                                        "data.long_texts",
                                        "data.max_windows",
                                        "data.window_pooling",
                                        "embedding.query_prompt",
                                        "embedding.document_prompt"};
    return ofTheModel.contains(key);
}

// Empty if assigning it is harmless.
std::string whyItCannotChange(const std::string& key, const LoadedModel& model) {
    const auto& assigned = model.assigned();
    if (key == "task" && assigned.task != "auto" && assigned.task != model.task())
        return "this model is trained for " + model.task();
    if (key == "data.label_names" && settleLabels({}, false, assigned.data).names != model.labels().names &&
        model.task() != "entities")
        return "the labels are the model's own: " + listOf(model.labels().names);
    const auto isOn = [&] { return yamlValue(assigned, fieldFor(key)) != yamlValue({}, fieldFor(key)); };
    if ((key == "metrics.threshold_search" || key == "metrics.calibrate" || key == "metrics.derived") && isOn())
        return "that is done only in training";
    return "";
}

}

bool writesText(const LoadedModel& model) { return model.model().spec.isDecoder() || model.networkSpec().infilling; }

bool takesEffect(const std::string& key, const LoadedModel& model, ModelUse use) {
    static const SettingKeys ofTheMachine{"train.device", "train.precision", "train.threads"};
    static const SettingKeys ofTheTexts{"data.text",      "data.text_pair", "data.header",
                                        "data.delimiter", "data.quote",     "data.sheet",
                                        "data.skip_rows", "data.encoding",  "data.reading_version"};
    static const SettingKeys ofTheAnswers{
        "data.label",  "data.target",   "data.label_separator", "data.label_format", "data.labels_count_from_one",
        "data.chosen", "data.rejected", "data.negatives"};
    if (!fieldFor(key).mattersToTask({.task = model.task()})) return false;
    // Of the exports, only ONNX applies embedding.size.
    if (use == ModelUse::ExportOnnx) return key == "embedding.size" || takesEffect(key, model, ModelUse::Export);
    const bool readsAnswers = use == ModelUse::EvaluateFile || use == ModelUse::Export;
    if (ofTheMachine.contains(key) || changesHowItAnswers(key)) return true;
    if (ofTheTexts.contains(key)) return readsAnswers || use == ModelUse::PredictFile;
    if (ofTheAnswers.contains(key)) return readsAnswers;
    if (key == "data.train" || key == "data.valid" || key == "data.test") return use == ModelUse::EvaluateHeldOut;
    if (key == "model.quantize") return use != ModelUse::Export;
    if (key == "seed") return model.settings().generation.temperature > 0 && use != ModelUse::Export;
    if (key == "train.preference_beta" || key == "data.corpus" || key == "embedding.scale" || key == "embedding.sizes")
        return use == ModelUse::EvaluateFile || use == ModelUse::EvaluateHeldOut;
    if (key == "embedding.size") return use != ModelUse::Export;
    if (key == "embedding.role") return use == ModelUse::PredictTexts || use == ModelUse::PredictFile;
    if (key == "metrics.top_k") return readsAnswers || use == ModelUse::EvaluateHeldOut;
    const auto& labels = model.labels();
    return (key == "metrics.threshold" || key == "metrics.thresholds") &&
           (labels.multiLabel || labels.names.size() == 2);
}

Strings keysThatChangeAnswers(const LoadedModel& model, ModelUse use) {
    const auto stored = configFrom(model.info().settings);
    Strings keys;
    for (const auto& key : model.assignedKeys())
        if ((changesHowItAnswers(key) || key == "embedding.size") && takesEffect(key, model, use) &&
            yamlValue(model.settings(), fieldFor(key)) != yamlValue(stored, fieldFor(key)))
            keys.push_back(key);
    if (model.decidesUnlikeItsCheckpoint()) keys.emplace_back("metrics.threshold");
    return keys;
}

Strings checkAssignedSettings(const LoadedModel& model, ModelUse use) {
    Strings warnings;
    for (const auto& key : model.assignedKeys()) {
        if (takesEffect(key, model, use)) continue;
        if (const auto reason = whyItCannotChange(key, model); !reason.empty())
            throw InputError({.key = key,
                              .cause = std::format("--set {} cannot be applied, because {}", key, reason),
                              .remedy = "Leave it out, or train again with it"});
        warnings.push_back(std::format("--set {} has no effect here", key));
    }
    return warnings;
}

}
