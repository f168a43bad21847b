#include "core/hub/repository.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/percent_encoding.h"
#include "core/hub/access.h"

#include <algorithm>
#include <format>
#include <fstream>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largestAnswer = 64'000'000;

// Commits and file hashes become parts of paths, so nothing else is let through.
bool isHash(const std::string& text) {
    return (text.size() == 40 || text.size() == 64) && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool staysInFolder(const std::string& path) { return std::ranges::all_of(split(path, "/"), isPlainName); }

void checkStaysInRepository(const std::string& name, const std::string& file) {
    if (!staysInFolder(file))
        throw InputError({.cause = std::format("{} names the file {}, which is outside it", name, inQuotes(file))});
}

// For a large file the hub redirects to storage, and the x-linked- header is the one that describes the file.
std::string linkedHeader(const HttpResponse& response, const std::string& linked, const std::string& plain) {
    for (const auto& name : {linked, plain})
        if (response.headers.contains(name)) return replaced(replaced(response.headers.at(name), "W/", ""), "\"", "");
    return "";
}

std::string faultOf(const HttpResponse& response) {
    return response.failure.empty() ? std::format("HTTP status {}", response.status) : response.failure;
}

Error unusableAnswer(const std::string& subject, const HttpResponse& response) {
    return Error({.cause = std::format("The hub gave no usable answer for {} ({})", subject, faultOf(response)),
                  .remedy = response.status == 429
                                ? "Its limit on requests is reached: try again later, or set HF_TOKEN for a higher one"
                                : "Try again later, or check HF_ENDPOINT"});
}

}

HubRepository::HubRepository(std::string name, std::string revision, Watcher watcher, Kind kind)
    : m_name(std::move(name)), m_reference(revision.empty() ? "main" : std::move(revision)),
      m_watcher(std::move(watcher)), m_kind(kind),
      m_folder(hubCacheFolder() / ((kind == Kind::Model ? "models--" : "datasets--") + replaced(m_name, "/", "--"))) {
    if (!staysInFolder(m_reference))
        throw InputError({.key = "model.base",
                          .cause = std::format("The revision {} of {} is not valid", inQuotes(m_reference), m_name),
                          .remedy = "Name a commit, a branch or a tag"});
    // A data set's files are chosen from the hub's present listing, which an older commit may not match.
    if (isHash(m_reference))
        m_revision = m_reference;
    else if (kind == Kind::Model)
        std::ifstream(m_folder / "refs" / m_reference) >> m_revision;
    if (!isHash(m_revision)) m_revision.clear();
    if (const auto variable = hubOfflineVariable(kind == Kind::Dataset); !variable.empty())
        m_whyOffline = variable + " is set";
    m_cachedModel = cachedModel();
}

bool HubRepository::isValidName(const std::string& name) {
    const auto parts = split(name, "/");
    return parts.size() <= 2 && std::ranges::all_of(parts, [](const std::string& part) {
               return !part.empty() && part[0] != '.' && part == safeFileName(part) &&
                      part.find_first_of("+#") == std::string::npos;
           });
}

std::string HubRepository::urlOf(const std::string& file) const {
    return std::format("{}/{}{}/resolve/{}/{}", hubEndpoint(), m_kind == Kind::Model ? "" : "datasets/", m_name,
                       percentEncoded(m_revision.empty() ? m_reference : m_revision, ""), percentEncoded(file, "/"));
}

fs::path HubRepository::snapshotPath(const std::string& file) const {
    return m_folder / "snapshots" / m_revision / file;
}

fs::path HubRepository::absenceMark(const std::string& file) const {
    return m_folder / ".no_exist" / m_revision / file;
}

bool HubRepository::isCached(const std::string& file) const {
    return !m_revision.empty() && fs::exists(snapshotPath(file));
}

bool HubRepository::isKnownAbsent(const std::string& file) const {
    return !m_revision.empty() && fs::exists(absenceMark(file));
}

HubRepository::CachedModel HubRepository::cachedModel() const {
    const auto cached = [this](const std::string& file) { return isCached(file); };
    const auto known = [this](const std::string& file) { return isCached(file) || fs::exists(absenceMark(file)); };
    using std::ranges::all_of, std::ranges::any_of;
    const Strings weights{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                          "pytorch_model.bin.index.json"};
    const Strings vocabularies{"tokenizer.json", "vocab.txt", "merges.txt", "sentencepiece.bpe.model"};
    // An adapter is never known to be whole, since its tokenizer is fetched after its weights.
    if (cached("adapter_config.json") && (cached("adapter_model.safetensors") || cached("adapter_model.bin")) &&
        !any_of(weights, cached))
        return CachedModel::Usable;
    if (!cached("config.json") || !any_of(weights, cached) || !known("tokenizer_config.json") ||
        !any_of(vocabularies, cached))
        return CachedModel::None;
    const bool hasBestWeights = known(weights[0]) || cached(weights[1]);
    const bool hasAllTokens = cached("tokenizer.json") ||
                              all_of(Strings{"tokenizer.json", "added_tokens.json", "special_tokens_map.json"}, known);
    return hasBestWeights && hasAllTokens ? CachedModel::Whole : CachedModel::Usable;
}

void HubRepository::noteAnswer(HttpResponse& response) {
    m_status = response.status;
    m_errorCode = response.headers["x-error-code"];
    if (m_status == 0) m_whyOffline = "the hub could not be reached (" + response.failure + ")";
    // With a valid token, a repository that is missing gives 404, and one that is closed 403.
    if (const auto token = hubToken(); m_status == 401 && !token.value.empty()) {
        m_tokenRefused = true;
        m_whyOffline = "the hub refuses the token in " + token.source;
    }
}

std::optional<HubRepository::RemoteFile> HubRepository::lookUp(const std::string& file, bool retries) {
    if (!m_whyOffline.empty() || (!m_revision.empty() && fs::exists(absenceMark(file)))) return std::nullopt;

    m_watcher.report({"Looking up " + m_name});
    const auto ask = [&] { return send({.url = urlOf(file), .bearerToken = hubToken().value}, m_watcher.stop); };
    auto head = retries ? withHubRetries(ask, m_watcher) : ask();
    noteAnswer(head);
    if (m_status == 404 && !m_revision.empty() && (m_errorCode.empty() || m_errorCode == "EntryNotFound")) {
        std::error_code readOnly;  // the mark only saves asking again
        fs::create_directories(absenceMark(file).parent_path(), readOnly);
        const std::ofstream mark(absenceMark(file));
    }
    if (m_status == 0 || m_status == 401 || m_status == 403 || m_status == 404) return std::nullopt;

    const auto commit = m_revision.empty() ? head.headers["x-repo-commit"] : m_revision;
    const auto hash = linkedHeader(head, "x-linked-etag", "etag");
    if (m_status != 200 || !isHash(commit) || !isHash(hash)) throw unusableAnswer(urlOf(file), head);
    return RemoteFile{commit, hash, parseInteger(linkedHeader(head, "x-linked-size", "content-length")).value_or(0)};
}

std::optional<std::int64_t> HubRepository::bytesToFetch(const std::string& file) {
    checkStaysInRepository(m_name, file);
    if (isCached(file)) return 0;
    const auto remote = lookUp(file, true);
    return remote ? std::optional(remote->size) : std::nullopt;
}

std::optional<fs::path> HubRepository::fetch(const std::string& file, bool retriesLookup) {
    checkStaysInRepository(m_name, file);
    if (isCached(file)) return snapshotPath(file);
    const auto remote = lookUp(file, retriesLookup);
    if (!remote) return std::nullopt;
    try {
        store(file, remote->commit, remote->hash, remote->size);
    } catch (const fs::filesystem_error& error) {
        throw Error({.file = m_folder,
                     .cause = std::format("{} could not be added to the cache: {}", file, error.code().message()),
                     .remedy = "Set HF_HUB_CACHE to a folder that may be written to"});
    }
    return snapshotPath(file);
}

std::optional<fs::path> HubRepository::find(const std::string& file) {
    if (m_cachedModel == CachedModel::Whole && !isCached(file)) return std::nullopt;
    try {
        return fetch(file, m_cachedModel == CachedModel::None);
    } catch (const Error&) {
        if (m_cachedModel == CachedModel::None) throw;
        m_cachedModel = CachedModel::Whole;
        return std::nullopt;
    }
}

fs::path HubRepository::require(const std::string& file) {
    if (const auto path = fetch(file)) return *path;
    failFor(file);
}

std::optional<std::string> HubRepository::query(const std::string& suffix) {
    if (!m_whyOffline.empty()) return std::nullopt;
    m_watcher.report({"Looking up " + m_name});
    const auto url =
        std::format("{}/api/{}/{}{}", hubEndpoint(), m_kind == Kind::Model ? "models" : "datasets", m_name, suffix);
    std::string body;
    const auto take = [&](std::string_view bytes) {
        if (body.append(bytes).size() > largestAnswer)
            throw Error({.cause = std::format("The answer from {} is over {}", url, formatBytes(largestAnswer))});
    };
    auto response = withHubRetries(
        [&] {
            body.clear();
            return send({.url = url, .bearerToken = hubToken().value, .onBody = take}, m_watcher.stop);
        },
        m_watcher);
    noteAnswer(response);
    if (m_status != 200) return std::nullopt;
    if (!response.failure.empty()) throw unusableAnswer(url, response);
    return body;
}

void HubRepository::failFor(const std::string& file) const {
    if (failedForNow()) throw unusableAnswer(m_name, {.status = m_status});
    const bool isModel = m_kind == Kind::Model;
    const auto* noun = isModel ? "model" : "data set";
    const auto notLocal = m_name + (isModel ? " is not a folder" : " is not a file or folder");
    const auto failure = [&](const std::string& cause, const std::string& remedy) {
        return InputError({.key = isModel ? "model.base" : "data.train", .cause = cause, .remedy = remedy});
    };
    if (m_tokenRefused)
        throw failure(std::format("{} cannot be downloaded: {}, which has expired or is wrong", m_name, m_whyOffline),
                      std::format("Replace the token, or remove it if the {} is public", noun));
    if (m_errorCode == "GatedRepo")
        throw failure(m_name + " is gated", "Ask for access on its page at huggingface.co, and set HF_TOKEN");
    if (m_status == 401 || m_status == 403)
        throw failure(notLocal + ", and on the hub it is missing, private or gated",
                      std::format("Check the name, and set HF_TOKEN if the {} needs it", noun));
    if (m_errorCode == "RevisionNotFound")
        throw failure(std::format("{} has no revision {} on the hub", m_name, inQuotes(m_reference)),
                      "Check the name of the commit, branch or tag");
    if (m_whyOffline.empty())
        throw failure(
            std::format("{}, and the hub has no such {}{}", notLocal, noun, file.empty() ? "" : " with a " + file),
            "Check the name");
    if (!isModel)
        throw failure(std::format("{} or a data set in the cache, and {}", notLocal, m_whyOffline),
                      "Check the path, or go online");
    const auto revision = m_reference == "main" ? "" : " at the revision " + m_reference;
    throw failure(std::format("{} of {}{} is not in the cache, and {}", file, m_name, revision, m_whyOffline),
                  "Go online, or set model.base to a model folder or to scratch/tiny");
}

void HubRepository::store(const std::string& file, const std::string& commit, const std::string& hash,
                          std::int64_t size) {
    if (m_revision.empty()) {
        m_revision = commit;
        const auto reference = m_folder / "refs" / m_reference;
        fs::create_directories(reference.parent_path());
        writeFile(reference, commit);
    }
    const auto blob = m_folder / "blobs" / hash;
    const auto link = snapshotPath(file);
    download(file, blob, size);
    fs::create_directories(link.parent_path());
    std::error_code noLink;
    fs::create_symlink(blob.lexically_relative(link.parent_path()), link, noLink);
    if (!fs::exists(link)) fs::copy_file(blob, link);
}

void HubRepository::download(const std::string& file, const fs::path& blob, std::int64_t size) const {
    fs::create_directories(blob.parent_path());
    const auto hash = blob.filename().string();
    const auto lock = lockInHubCache(m_folder, hash, m_watcher.stop);
    if (fs::exists(blob)) return;

    const fs::path partial = blob.string() + ".trainyard.incomplete";
    const auto attempt = [&] {
        OutputFile output(partial, OutputFile::Mode::Append);
        auto done = static_cast<std::int64_t>(fs::file_size(partial));
        auto result = send({urlOf(file), hubToken().value, done,
                            [&](std::string_view bytes) {
                                output.write(bytes);
                                m_watcher.report({"Downloading " + file, done += std::ssize(bytes), size});
                            }},
                           m_watcher.stop);
        if (result.cannotResume) fs::resize_file(partial, 0);
        output.sync();
        return result;
    };
    const auto response = withHubRetries(attempt, m_watcher);
    if (!response.failure.empty() || response.status >= 300)
        throw Error({.cause = std::format("Could not download {} ({})", urlOf(file), faultOf(response)),
                     .remedy = "Try again; the download goes on from where it stopped"});
    if ((hash.size() == 64 ? sha256OfFile(partial) : gitBlobId(partial)) != hash) {
        fs::remove(partial);
        throw Error({.cause = std::format("The download of {} does not match its hash", urlOf(file)),
                     .remedy = "Try again, and check any proxy or mirror in between"});
    }
    fs::rename(partial, blob);
}

}
