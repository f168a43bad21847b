#include "core/models/model_source.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/hub/repository.h"
#include "core/models/paddle_ports.h"
#include "core/models/weights.h"

#include <format>
#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr int longestAdapterChain = 8;

// A folder or a hub repository.
class Files {
public:
    Files(const std::string& name, const std::string& revision, const Watcher& watcher) : m_name(name) {
        std::error_code ignored;
        refusePaddleWeights(name);
        if (fs::is_directory(name, ignored)) return;
        if (!HubRepository::isValidName(name))
            throw InputError({.key = "model.base",
                              .cause = std::format("The model {} is neither a folder nor a hub name", inQuotes(name)),
                              .remedy = "Name a folder that holds config.json, a hub model such as "
                                        "google-bert/bert-base-uncased, or scratch/tiny"});
        m_hub.emplace(name, revision, watcher);
    }

    bool onHub() const { return m_hub.has_value(); }
    std::string revision() const { return m_hub ? m_hub->revision() : ""; }

    std::optional<fs::path> find(const std::string& file) {
        if (m_hub) return m_hub->fetch(file);
        const auto path = fs::path(m_name) / file;
        return fs::exists(path) ? std::optional(path) : std::nullopt;
    }

    fs::path require(const std::string& file) {
        if (m_hub) return m_hub->require(file);
        if (const auto path = find(file)) return *path;
        throw InputError({.file = m_name,
                          .key = "model.base",
                          .cause = "This model folder has no " + file,
                          .remedy = "Name a whole folder, as transformers or Trainyard saved it"});
    }

    // Offline, a file that the cache lacks may still exist, and the model would be read wrongly without it.
    void requireUnlessKnownAbsent(const std::string& file) {
        if (m_hub && !find(file) && !m_hub->whyOffline().empty() && !find("tokenizer.json")) require(file);
    }

private:
    std::string m_name;
    std::optional<HubRepository> m_hub;
};

std::vector<fs::path> shardsOf(const fs::path& index, Files& files) {
    std::set<std::string> names;
    for (const auto& shard : readJsonObject(index).value("weight_map", Json::object())) {
        if (!shard.is_string() || !isPlainName(shard.get<std::string>()))
            throw InputError(
                {.file = index, .cause = std::format("The shard {} is not a file in this folder", shard.dump())});
        names.insert(shard.get<std::string>());
    }
    if (names.empty()) throw InputError({.file = index, .cause = "This index lists no shards"});
    std::vector<fs::path> shards;
    shards.reserve(names.size());
    for (const auto& name : names) shards.push_back(files.require(name));
    return shards;
}

std::vector<fs::path> weightFilesOf(Files& files) {
    for (const std::string name : {"model.safetensors", "pytorch_model.bin"}) {
        if (const auto whole = files.find(name)) return {*whole};
        if (const auto index = files.find(name + ".index.json")) return shardsOf(*index, files);
    }
    return {files.require("model.safetensors")};
}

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
                          .remedy = unsupported ? "Choose a model with another tokenizer"
                                                : "The model needs its own tokenizer.json, or vocab.txt"});
    }
    model.tokenizerFiles = std::move(files);
}

ModelSource open(const std::string& name, const std::string& revision, const Watcher& watcher, int depth);

ModelSource openAdapter(const fs::path& configFile, Files& files, const Watcher& watcher, int depth) {
    const auto adapter = readJsonObject(configFile);
    const auto refuse = [&](const std::string& cause) { return InputError({.file = configFile, .cause = cause}); };
    for (const auto* key : {"use_dora", "rank_pattern", "alpha_pattern", "layer_replication", "lora_bias"})
        if (const auto value = adapter.value(key, Json()); value == true || (value.is_structured() && !value.empty()))
            throw refuse(std::format("An adapter with {} is not supported", key));
    const auto rank = numberOrNan(adapter.value("r", Json()));
    const auto alpha = numberOrNan(adapter.value("lora_alpha", Json()));
    const auto base = adapter.value("base_model_name_or_path", Json());
    if (adapter.value("peft_type", Json()) != "LORA" || !(rank >= 1) || std::isnan(alpha) || !base.is_string())
        throw refuse("This is not a LoRA adapter with a named base model");
    if (depth > longestAdapterChain) throw refuse("This adapter's base models go round in a circle");

    // If the run has its own copy of the base model, find it by relative path, which works after the run has moved.
    const auto folder = configFile.parent_path();
    const auto ours =
        fs::exists(folder / "checkpoint.json") ? readJsonObject(folder / "checkpoint.json") : Json::object();
    const auto beside = resolvePath(valueOr<std::string>(ours, "base_folder", "."), folder);
    const bool isBeside = beside != resolvePath(folder) && fs::is_directory(beside);
    auto model = open(isBeside ? beside.string() : base.get<std::string>(),
                      valueOr<std::string>(adapter, "revision", ""), watcher, depth + 1);
    if (const auto expected = valueOr<std::string>(ours, "base_fingerprint", "");
        !expected.empty() && expected != fingerprint(model))
        throw refuse(std::format("The base model {} has changed since this adapter was trained on it", model.name));
    if (const auto config = files.find("config.json")) setConfig(model, readJsonObject(*config), *config);
    model.adapters.push_back({files.require("adapter_model.safetensors"),
                              alpha / (valueOr(adapter, "use_rslora", false) ? std::sqrt(rank) : rank)});
    return model;
}

ModelSource open(const std::string& name, const std::string& revision, const Watcher& watcher, int depth) {
    Files files(name, revision, watcher);
    ModelSource model;
    if (const auto adapter = files.onHub() ? std::nullopt : files.find("adapter_config.json")) {
        model = openAdapter(*adapter, files, watcher, depth);
        model.name = name;
        model.revision.clear();
        return model;
    }
    model.name = name;
    const auto configFile = files.require("config.json");
    setConfig(model, readJsonObject(configFile), configFile);
    TokenizerFiles tokenizer;
    for (const auto& file : tokenizerFileNames())
        if (const auto path = files.find(file)) tokenizer[file] = readFile(*path);
    files.requireUnlessKnownAbsent("tokenizer_config.json");
    setTokenizer(model, std::move(tokenizer));
    model.weightFiles = weightFilesOf(files);
    model.revision = files.revision();
    return model;
}

}

ModelSource openModel(const std::string& name, const std::string& revision, const Watcher& watcher) {
    auto model = open(name, revision, watcher, 0);
    recognizePoolingLayer(model);
    return model;
}

bool needsDownload(const std::string& name) {
    std::error_code ignored;
    if (name == scratchModelName || fs::is_directory(name, ignored) || !HubRepository::isValidName(name)) return false;
    const HubRepository hub(name, "", {});
    return std::ranges::none_of(Strings{"model.safetensors", "pytorch_model.bin"}, [&](const std::string& file) {
        return hub.isCached(file) || hub.isCached(file + ".index.json");
    });
}

const Strings& suggestedModels() {
    static const Strings names{std::string(scratchModelName),
                               "sentence-transformers/all-MiniLM-L6-v2",
                               "sentence-transformers/all-MiniLM-L12-v2",
                               std::string(multilingualModelName),
                               "distilbert/distilbert-base-uncased",
                               "google-bert/bert-base-uncased",
                               "google-bert/bert-base-cased",
                               "FacebookAI/roberta-base",
                               "google-bert/bert-base-multilingual-cased",
                               "FacebookAI/xlm-roberta-base"};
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

Json findModelConfig(const std::string& name, const Watcher& watcher) {
    if (name == scratchModelName) return Json::object();
    try {
        return readJsonObject(Files(name, "", watcher).require("config.json"));
    } catch (const Error&) {
        return Json::object();  // openModel reports it, when the model is needed
    }
}

Strings headLabelsIn(const Json& config, std::string_view architecture) {
    const auto labels = valueOr(config, "id2label", Json::object());
    Strings names;
    if (config.value("architectures", Json()).dump().find(architecture) == std::string::npos) return names;
    if (labels.empty() && config.value("num_labels", Json()) == 1) return {"LABEL_0"};
    if (labels.empty()) return {"LABEL_0", "LABEL_1"};  // transformers leaves its default out
    for (std::size_t id = 0; id < labels.size(); ++id) {
        const auto name = labels.is_object() ? labels.value(std::to_string(id), Json()) : Json();
        names.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    }
    return names;
}

Strings headLabels(const ModelSource& model) { return headLabelsIn(model.config, "ForSequenceClassification"); }

std::string fingerprint(const ModelSource& model) {
    auto parts = jsonText(model.config, -1);
    for (const auto& [name, contents] : model.tokenizerFiles) parts += sha256(contents);
    for (const auto& file : model.weightFiles) {
        // A file in the hub's cache is a link that is named after its hash.
        const auto linked = fs::is_symlink(file) ? fs::read_symlink(file).filename().string() : "";
        parts += !model.revision.empty() && linked.size() == 64 ? linked : sha256OfFile(file);
    }
    for (const auto& adapter : model.adapters) parts += sha256OfFile(adapter.file);
    return sha256(parts);
}

}
