#include "core/models/model_source.h"
#include "core/models/catalogue.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/models/adapter.h"
#include "core/models/config_keys.h"
#include "core/models/decoder_checks.h"
#include "core/models/fingerprint.h"
#include "core/models/model_files.h"
#include "core/models/tensor_files.h"
#include "core/models/weights.h"
#include "core/text/chat_format.h"
#include "core/text/learnt_chat_tokenizer.h"
#include "core/text/tokenizer_settings.h"

#include <format>
#include <tuple>

namespace trainyard {
namespace {

Strings namesOfModels(const std::vector<CatalogueEntry>& models) {
    Strings names(models.size());
    std::ranges::transform(models, names.begin(), &CatalogueEntry::name);
    return names;
}

namespace fs = std::filesystem;

constexpr int longestAdapterChain = 8;

void setConfig(ModelSource& model, Json config, const fs::path& file) {
    model.family = &familyOf(config, file);
    model.spec = encoderSpecOf(config, file);
    model.config = std::move(config);
}

void setTokenizer(ModelSource& model, TokenizerFiles files) {
    try {
        const auto named = [&](const char* key) {
            const auto value = valueOr(model.config, key, Json());
            return value.is_string() ? value.get<std::string>() : "";
        };
        model.tokenizer =
            loadTokenizer(files, {.modelType = named("model_type"), .tokenizerClass = named("tokenizer_class")});
        if (model.tokenizer.idLimit > model.spec.vocabulary)
            throw std::invalid_argument(
                std::format("it has {} tokens, and the model only {}", model.tokenizer.idLimit, model.spec.vocabulary));
    } catch (const std::logic_error& error) {
        const bool unsupported = std::string_view(error.what()).find("not supported") != std::string_view::npos;
        throw InputError({.key = "model.base",
                          .cause = std::format("The tokenizer of {} cannot be used: {}", model.name, error.what()),
                          .remedy = unsupported              ? "Choose a model with another tokenizer"
                                    : model.spec.isDecoder() ? "The model needs its own tokenizer.json"
                                                             : "The model needs its own tokenizer.json, or vocab.txt"});
    }
    model.tokenizerFiles = std::move(files);
}

// Without that file, transformers takes the end tokens from config.json.
void supplyGenerationConfig(ModelSource& model) {
    auto settings = Json::object();
    for (const auto* key : {"bos_token_id", "eos_token_id", "pad_token_id"})
        if (const auto id = valueOr(model.config, key, Json()); !id.is_null()) settings[key] = id;
    if (!settings.empty()) model.tokenizerFiles.emplace(generationConfigFileName, jsonText(settings));
}

struct ModelOpening {
    const Watcher& watcher;
    bool downloadsWeights = true;
    int depth = 0;  // how many adapters lie on top
};

ModelSource open(const std::string& name, const std::string& revision, const ModelOpening& opening);

// The checkpoint.json that goes with an adapter. A decoder's whole checkpoint has its adapter in a folder inside.
fs::path recordOfAdapter(const LoraAdapter& adapter) {
    const auto folder = resolvePath(adapter.configFile().parent_path());
    const auto own = folder / "checkpoint.json";
    const bool isInside = adapter.isForLanguageModel() && folder.filename() == "adapter" && !fs::exists(own) &&
                          fs::exists(folder.parent_path() / "model.safetensors");
    return isInside ? folder.parent_path() / "checkpoint.json" : own;
}

// `ours` is the adapter's checkpoint.json, or empty.
ModelSource openBase(const LoraAdapter& adapter, const Json& ours, const ModelOpening& opening) {
    if (opening.depth > longestAdapterChain) throw adapter.refusal("This adapter's base models go round in a circle");
    // A base model in a folder is found by its relative path, which works after it has moved with the run.
    const auto folder = recordOfAdapter(adapter).parent_path();
    const auto beside = resolvePath(valueOr<std::string>(ours, "base_folder", "."), folder);
    const auto expected = valueOr<std::string>(ours, "base_fingerprint", "");
    const auto openUnchanged = [&](const std::string& name) {
        auto model = open(name, adapter.baseRevision(), {opening.watcher, opening.downloadsWeights, opening.depth + 1});
        if (!expected.empty() && !model.weightsPending && !hasFingerprint(model, expected, opening.watcher))
            throw adapter.refusal(
                std::format("The base model {} has changed since this adapter was trained on it", model.name));
        return model;
    };
    if (beside == resolvePath(folder) || !fs::is_directory(beside)) return openUnchanged(adapter.baseName());
    try {
        return openUnchanged(beside.string());
    } catch (const InputError&) {
        // A run that was copied elsewhere may have another model at that relative path.
        if (!fs::is_directory(adapter.baseName()) || fs::equivalent(beside, adapter.baseName())) throw;
        return openUnchanged(adapter.baseName());
    }
}

// peft goes by the base's config.json, so one beside the adapter may only add a head and table rows.
void setAdapterConfig(ModelSource& model, const fs::path& file) {
    const auto encoder = [&] {
        const auto& spec = model.spec;
        return std::tuple(model.family, spec.width, spec.layers, spec.heads, spec.firstPosition, spec.taskTypes,
                          spec.activation, spec.normEpsilon);
    };
    const auto ofBase = encoder();
    setConfig(model, readJsonObject(file), file);
    if (encoder() != ofBase)
        throw InputError({.file = file,
                          .cause = std::format("This describes another encoder than the base model {}", model.name),
                          .remedy = "Correct it, or take it out of the adapter's folder"});
    model.storedDescription.clear();
}

// Most adapters hold their base's tokenizer, saved anew with other bytes.
bool encodeAlike(const Tokenizer& first, const Tokenizer& second) {
    const auto traitsOf = [](const Tokenizer& tokenizer) {
        return std::tuple(tokenizer.idLimit, tokenizer.addedTokens.size(), tokenizer.cutsStart,
                          tokenizer.sequenceTemplate(), tokenizer.idsOf("The Café's 2 teas, 喝茶"));
    };
    return traitsOf(first) == traitsOf(second);
}

// Where the adapter has no vocabulary, its files only add to the base's.
void takeTokenizerOfAdapter(ModelSource& model, TokenizerFiles files) {
    const Strings vocabularies{"tokenizer.json", "vocab.txt", "merges.txt", "sentencepiece.bpe.model"};
    if (std::ranges::none_of(vocabularies, [&](const std::string& file) { return files.contains(file); }))
        files.insert(model.tokenizerFiles.begin(), model.tokenizerFiles.end());
    if (files == model.tokenizerFiles) return;
    const auto ofBase = model.tokenizer;
    setTokenizer(model, std::move(files));
    if (!encodeAlike(ofBase, model.tokenizer)) model.storedDescription += tokenizerFingerprint(model.tokenizerFiles);
}

// The adapter's own chat template and end tokens win. Where it has none, the base's stay.
void takeChatFilesOfAdapter(ModelSource& model, TokenizerFiles files) {
    const auto ofBase = chatTemplateIn(model.tokenizerFiles);
    const auto own = chatTemplateIn(files);
    if (const auto ends = model.tokenizerFiles.find(generationConfigFileName); ends != model.tokenizerFiles.end())
        files.insert(*ends);
    takeTokenizerOfAdapter(model, std::move(files));
    if (const auto& source = own ? own : ofBase; chatTemplateIn(model.tokenizerFiles) != source)
        model.tokenizerFiles = withChatTemplate(std::move(model.tokenizerFiles), source.value());
    if (own && own != ofBase) model.storedDescription += sha256(*own);
}

ModelSource openAdapter(const fs::path& configFile, ModelFiles& files, const ModelOpening& opening) {
    const LoraAdapter adapter(configFile);
    const auto record = recordOfAdapter(adapter);
    const auto ours = fs::exists(record) ? readJsonObject(record) : Json::object();
    auto model = openBase(adapter, ours, opening);
    const bool isDecoder = model.spec.isDecoder();
    // A decoder has no head for such a file to describe.
    if (const auto config = isDecoder ? std::nullopt : files.find("config.json")) setAdapterConfig(model, *config);
    model.storedDescription = descriptionOf(model);

    auto weights = files.find("adapter_model.safetensors");
    if (!weights) weights = files.find("adapter_model.bin");
    if (!weights) weights = files.require("adapter_model.safetensors");
    const bool wasTied = model.spec.tiedOutput;
    setConfig(model, adapter.adaptedConfig(model, *weights, model.warnings), configFile);
    model.adapters.push_back({.file = *weights,
                              .scale = adapter.scale(),
                              .untiesOutput = wasTied && !model.spec.tiedOutput,
                              .baseName = model.name});
    // An encoder's checkpoint has its base's tokenizer. Another adapter may bring its own, with added tokens.
    if (isDecoder)
        takeChatFilesOfAdapter(model, files.readTokenizer(model.spec));
    else if (ours.empty() && files.find("tokenizer_config.json"))
        takeTokenizerOfAdapter(model, files.readTokenizer(model.spec));
    return model;
}

void findWeights(ModelSource& model, ModelFiles& files, const ModelOpening& opening) {
    if (const auto bytes = opening.downloadsWeights ? std::nullopt : files.pendingWeightBytes()) {
        model.weightsPending = true;
        model.downloadBytes = *bytes;
        return;
    }
    model.weightFiles = files.weights();
    model.warnings = unusedTensorWarnings(model);
    if (model.spec.isDecoder()) settleDecoderFiles(model);
}

ModelSource open(const std::string& name, const std::string& revision, const ModelOpening& opening) {
    ModelFiles files(name, revision, opening.watcher);
    ModelSource model;
    if (const auto adapter = files.findAdapterConfig()) {
        model = openAdapter(*adapter, files, opening);
        model.name = name;
        model.revision = files.revision();
        return model;
    }
    model.name = name;
    const auto configFile = files.require("config.json");
    setConfig(model, readJsonObject(configFile), configFile);
    auto tokenizer = files.readTokenizer(model.spec);
    files.requireUnlessKnownAbsent("tokenizer_config.json");
    setTokenizer(model, std::move(tokenizer));
    findWeights(model, files, opening);
    if (files.hasCachedAdapter())
        model.warnings.push_back(name + " has whole weights, so its adapter_config.json is not applied");
    model.revision = files.revision();
    if (!model.revision.empty()) model.hubOrigin = HubOrigin{name, model.revision, tokenizerHashesOf(model)};
    if (model.spec.isDecoder()) {
        model.storedDescription = descriptionOf(model);  // before a run gives it another chat template
        supplyGenerationConfig(model);
    }
    return model;
}

ModelSource openAndCheck(const std::string& name, const std::string& revision, const ModelOpening& opening) {
    auto model = open(name, revision, opening);
    std::ranges::copy(configWarnings(model), std::back_inserter(model.warnings));
    for (const auto& warning : model.tokenizer.warnings) model.warnings.push_back(warning);
    if (model.weightsPending)
        model.storedType = model.adapters.empty() ? statedElementType(model.config) : ElementType::Float32;
    else if (model.spec.isDecoder())
        settleDecoderWeights(model);
    else
        recognizePoolingLayer(model);
    return model;
}

Json configOf(const std::string& name, const std::string& revision, const Watcher& watcher, int depth) {
    ModelFiles files(name, revision, watcher);
    if (const auto config = files.find("config.json")) return readJsonObject(*config);
    const auto options = files.find("adapter_config.json");
    if (!options || depth > longestAdapterChain) return Json::object();
    const LoraAdapter adapter(*options);
    // peft writes a task_type only if it was given one. An encoder's config would describe a head that is replaced.
    auto config = configOf(adapter.baseName(), adapter.baseRevision(), watcher, depth + 1);
    return adapter.isForLanguageModel() || encoderSpecOf(config, *options).isDecoder() ? config : Json::object();
}

}

ModelSource openModel(const std::string& name, const std::string& revision, const Watcher& watcher) {
    return openAndCheck(name, revision, {watcher});
}

ModelSource openModelWithoutWeights(const std::string& name, const std::string& revision, const Watcher& watcher) {
    return openAndCheck(name, revision, {.watcher = watcher, .downloadsWeights = false});
}

Strings fetchWeights(ModelSource& model, const Watcher& watcher) {
    if (!model.weightsPending) return {};
    auto whole = openModel(model.name, model.revision, watcher);
    auto added = whole.warnings;
    std::erase_if(added, [&](const std::string& warning) { return std::ranges::count(model.warnings, warning) > 0; });
    // A run may have changed these meanwhile.
    whole.tokenizerFiles = std::move(model.tokenizerFiles);
    whole.tokenizer = std::move(model.tokenizer);
    whole.savedMaxLength = model.savedMaxLength;
    model = std::move(whole);
    return added;
}

ModelSource withAllTokenizerFiles(const ModelSource& model, const Watcher& watcher) {
    if (!model.hubOrigin) return model;
    HubRepository hub(model.hubOrigin->name, model.hubOrigin->commit, watcher);
    try {
        for (const auto& file : tokenizerFileNamesOf(model.spec)) hub.fetch(file);
    } catch (const Error&) {
        return model;  // the hub is failing or the cache is read-only, and the model is usable as it is
    }
    return openModel(model.name, model.revision, watcher);
}

void useFirstReleaseTokenTypes(ModelSource& model) {
    if (model.tokenizer.withholdsTypes) model.tokenizer.otherTemplate.reset();
}

const Strings& suggestedModels() {
    static const auto names = namesOfModels(modelCatalogue(false));
    return names;
}

const Strings& suggestedChatModels() {
    static const auto names = namesOfModels(modelCatalogue(true));
    return names;
}

ModelSource scratchModel(const std::string& vocabulary) {
    TokenizerFiles tokenizer{
        {"vocab.txt", vocabulary},
        {"tokenizer_config.json",
         R"({"tokenizer_class": "BertTokenizer", "do_lower_case": true, "model_max_length": 512})"}};
    ModelSource model{.name = std::string(scratchModelName)};
    setConfig(model,
              {{"model_type", "bert"},
               {"vocab_size", std::ranges::count(tokenizer.at("vocab.txt"), '\n')},
               {"hidden_size", 64},
               {"num_hidden_layers", 2},
               {"num_attention_heads", 2},
               {"intermediate_size", 256},
               {"max_position_embeddings", 512},
               {"hidden_dropout_prob", 0.1},
               {"attention_probs_dropout_prob", 0.1}},
              {});
    setTokenizer(model, std::move(tokenizer));
    return model;
}

ModelSource scratchDecoder(const std::string& tokenizerJson) {
    auto files = learntChatTokenizerFiles(tokenizerJson);
    const auto tokenizer = loadTokenizer(files, {.modelType = "llama"});
    ModelSource model{.name = std::string(scratchModelName)};
    setConfig(model,
              {{"model_type", "llama"},
               {"vocab_size", tokenizer.idLimit},
               {"hidden_size", 64},
               {"num_hidden_layers", 2},
               {"num_attention_heads", 4},
               {"num_key_value_heads", 2},
               {"intermediate_size", 192},
               {"max_position_embeddings", 1024},
               {"initializer_range", 0.04},
               {"tie_word_embeddings", true},
               {"bos_token_id", tokenizer.beginOfText},
               {"eos_token_id", tokenizer.endOfText}},
              {});
    model.tokenizer = tokenizer;
    model.tokenizerFiles = std::move(files);
    return model;
}

Json findModelConfig(const std::string& name, const Watcher& watcher) {
    if (name == scratchModelName) return Json::object();
    try {
        return configOf(name, "", watcher, 0);
    } catch (const Error&) {
        return Json::object();  // openModel reports it, when the model is needed
    }
}

Strings headLabelsIn(const Json& config, std::string_view architecture) {
    const auto labels = valueOr(config, "id2label", Json::object());
    Strings names;
    if (config.value("architectures", Json()).dump().find(architecture) == std::string::npos) return names;
    if (labels.empty()) return defaultLabelNames(defaultLabelCount(config));
    for (std::size_t id = 0; id < labels.size(); ++id) {
        const auto name = labels.is_object() ? labels.value(std::to_string(id), Json()) : Json();
        names.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    }
    return names;
}

Strings headLabels(const ModelSource& model) { return headLabelsIn(model.config, "ForSequenceClassification"); }

}
