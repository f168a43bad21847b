#include "core/models/model_files.h"

#include "core/base/encoding.h"
#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/models/model_source.h"
#include "core/models/paddle_ports.h"

#include <algorithm>
#include <format>
#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// It comes with the weights, so that an export can name the licence with no network.
void fetchCard(HubRepository& hub) {
    try {
        hub.fetch("README.md", false);
    } catch (const Error&) {
        return;  // the model is usable without it
    }
}

bool hasCachedWeights(const HubRepository& hub) {
    const Strings names{"model.safetensors", "pytorch_model.bin", "adapter_model.safetensors", "adapter_model.bin"};
    return std::ranges::any_of(
        names, [&](const std::string& file) { return hub.isCached(file) || hub.isCached(file + ".index.json"); });
}

// In the order of preference.
const Strings& wholeWeightFileNames() {
    static const Strings names{"model.safetensors", "pytorch_model.bin"};
    return names;
}

Strings shardNamesIn(const fs::path& index) {
    std::set<std::string> names;
    for (const auto& shard : readJsonObject(index).value("weight_map", Json::object())) {
        if (!shard.is_string() || !isPlainName(shard.get<std::string>()))
            throw InputError(
                {.file = index, .cause = std::format("The shard {} is not a file in this folder", shard.dump())});
        names.insert(shard.get<std::string>());
    }
    if (names.empty()) throw InputError({.file = index, .cause = "This index lists no shards"});
    return {names.begin(), names.end()};
}

// An index is fetched before its shards, to tell their size.
bool lacksShards(HubRepository& hub) {
    for (const auto& name : wholeWeightFileNames()) {
        if (hub.isCached(name)) return false;
        if (const auto index = name + ".index.json"; hub.isCached(index))
            return !std::ranges::all_of(shardNamesIn(hub.require(index)),
                                        [&](const std::string& shard) { return hub.isCached(shard); });
    }
    return false;
}

bool isGgufName(const fs::path& path) { return lowerAscii(path.extension().string()) == ".gguf"; }

bool holdsOnlyGguf(const fs::path& folder) {
    std::error_code absent;
    bool found = false;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
        if (entry.path().extension() == ".safetensors" || entry.path().extension() == ".bin") return false;
        found = found || isGgufName(entry.path());
    }
    return found;
}

std::string encoderFolderIn(const fs::path& folder) {
    std::error_code absent;
    const auto has = [&](const fs::path& file) { return fs::exists(folder / file, absent); };
    const auto hasWeights = [&](const std::string& name) { return has(name) || has(name + ".index.json"); };
    if (!has("modules.json") || has("adapter_config.json") || std::ranges::any_of(wholeWeightFileNames(), hasWeights))
        return "";
    const auto text = readFile(folder / "modules.json");
    const auto modules = nestsTooDeep(text) ? Json() : Json::parse(text, nullptr, false);
    if (!modules.is_array() || modules.empty() || !modules[0].is_object()) return "";
    const auto path = modules[0].value("path", Json());
    const auto name = path.is_string() ? path.get<std::string>() : "";
    return isPlainName(name) && has(fs::path(name) / "config.json") ? name : "";
}

}

const Strings& tokenizerFileNamesOf(const EncoderSpec& spec) {
    return spec.isDecoder() ? decoderTokenizerFileNames() : tokenizerFileNames();
}

std::string readChatTemplateFile(const fs::path& file) {
    constexpr std::size_t mostBytes = 1U << 20U;
    if (!fs::is_regular_file(file))
        throw InputError({.key = "model.chat_template",
                          .cause = std::format("There is no file {}", file.string()),
                          .remedy = "Name a file that holds a Jinja chat template, or leave model.chat_template out"});
    const auto bytes = readFileStart(file, mostBytes + 1);
    if (bytes.size() > mostBytes)
        throw InputError({.file = file,
                          .cause = "This is larger than " + formatBytes(mostBytes) + ", so it is no chat template",
                          .remedy = "Name a file that holds only the Jinja template"});
    auto source = replaced(decodeText(bytes, "UTF-8", file), "\r\n", "\n");
    // A tokenizer_config.json would otherwise be rendered as it is, with its template inside it.
    if (Json::accept(source) || source.find("messages") == std::string::npos)
        throw InputError({.file = file,
                          .cause = "This is no chat template, which is Jinja text that loops over messages",
                          .remedy = "Name a file that holds only the template, such as a chat_template.jinja"});
    return source;
}

ModelFiles::ModelFiles(const std::string& name, const std::string& revision, const Watcher& watcher) : m_name(name) {
    std::error_code ignored;
    refusePaddleWeights(name);
    const bool isFolder = fs::is_directory(name, ignored);
    const bool isGgufFile = isGgufName(name) && fs::is_regular_file(name, ignored);
    if (!isFolder && !isGgufFile && HubRepository::isValidName(name)) m_hub.emplace(name, revision, watcher);
    if (isFolder ? holdsOnlyGguf(name) : isGgufFile || isGgufRepository())
        throw InputError({.key = "model.base",
                          .cause = std::format("{} has its weights only as GGUF, which is for running a model, and "
                                               "which Trainyard writes but does not read",
                                               name),
                          .remedy = "Use the model or the checkpoint that it was made from, with safetensors weights"});
    if (!isFolder && !m_hub)
        throw InputError({.key = "model.base",
                          .cause = std::format("The model {} is neither a folder nor a hub name", inQuotes(name)),
                          .remedy = "Name a folder that holds config.json, a hub model such as "
                                    "google-bert/bert-base-uncased, or scratch/tiny"});
    if (isFolder) m_encoderFolder = encoderFolderIn(name);
}

// By custom such a repository says so in its name.
bool ModelFiles::isGgufRepository() {
    if (!m_hub || lowerAscii(m_name).find("gguf") == std::string::npos || hasCachedWeights(*m_hub)) return false;
    return !pendingWeightBytes() && m_hub->wasNotFound() && !find("adapter_config.json");
}

std::optional<fs::path> ModelFiles::find(const std::string& file) {
    if (m_hub) return m_hub->find(file);
    const auto path = fs::path(m_name) / m_encoderFolder / file;
    return fs::exists(path) ? std::optional(path) : std::nullopt;
}

std::optional<fs::path> ModelFiles::findExtra(const std::string& file, Strings& unknown) {
    if (!m_hub) {
        const auto path = fs::path(m_name) / file;
        return fs::exists(path) ? std::optional(path) : std::nullopt;
    }
    auto path = m_hub->fetch(file);
    if (!path && !m_hub->wasNotFound() && !m_hub->isKnownAbsent(file)) unknown.push_back(file);
    return path;
}

fs::path ModelFiles::requireExtra(const std::string& file) {
    if (m_hub) return m_hub->require(file);
    auto path = fs::path(m_name) / file;
    if (fs::exists(path)) return path;
    throw InputError({.file = m_name,
                      .key = "model.base",
                      .cause = "This model folder has no " + file,
                      .remedy = "Name a whole folder, with the folders inside it"});
}

fs::path ModelFiles::require(const std::string& file) {
    if (m_hub) return m_hub->require(file);
    if (const auto path = find(file)) return *path;
    throw InputError({.file = m_name,
                      .key = "model.base",
                      .cause = "This model folder has no " + file,
                      .remedy = "Name a whole folder, as transformers or Trainyard saved it"});
}

void ModelFiles::requireUnlessKnownAbsent(const std::string& file) {
    if (m_hub && !find(file) && !m_hub->whyOffline().empty() && !find("tokenizer.json")) require(file);
}

std::optional<fs::path> ModelFiles::findAdapterConfig() {
    const std::string file = "adapter_config.json";
    if (!m_hub) return find(file);
    if (!m_hub->isCached(file) && hasCachedWeights(*m_hub)) return std::nullopt;
    const auto config = find(file);
    const auto has = [&](const std::string& name) { return find(name) || find(name + ".index.json"); };
    return config && (has("model.safetensors") || has("pytorch_model.bin")) ? std::nullopt : config;
}

std::vector<fs::path> ModelFiles::weights() {
    if (m_hub && !hasCachedWeights(*m_hub)) fetchCard(*m_hub);
    for (const auto& name : wholeWeightFileNames()) {
        if (const auto whole = find(name)) return {*whole};
        const auto index = find(name + ".index.json");
        if (!index) continue;
        std::vector<fs::path> shards;
        for (const auto& shard : shardNamesIn(*index)) shards.push_back(require(shard));
        return shards;
    }
    return {require("model.safetensors")};
}

std::optional<std::int64_t> ModelFiles::pendingWeightBytes() {
    if (!m_hub || (hasCachedWeights(*m_hub) && !lacksShards(*m_hub))) return std::nullopt;
    for (const auto& name : wholeWeightFileNames()) {
        if (const auto whole = m_hub->bytesToFetch(name)) return whole;
        const auto index = find(name + ".index.json");
        if (!index) continue;
        std::int64_t total = 0;
        for (const auto& shard : shardNamesIn(*index)) {
            const auto bytes = m_hub->bytesToFetch(shard);
            if (!bytes) return std::nullopt;
            total += *bytes;
        }
        return total;
    }
    return std::nullopt;
}

TokenizerFiles ModelFiles::readTokenizer(const EncoderSpec& spec) {
    TokenizerFiles tokenizer;
    for (const auto& file : tokenizerFileNamesOf(spec))
        if (const auto path = find(file)) tokenizer[file] = readFile(*path);
    return tokenizer;
}

bool needsDownload(const std::string& name) {
    std::error_code ignored;
    if (name == scratchModelName || fs::is_directory(name, ignored) || !HubRepository::isValidName(name)) return false;
    HubRepository hub(name, "", {});
    return !hasCachedWeights(hub) || lacksShards(hub);
}

}
