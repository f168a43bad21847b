#include "core/hub/repository.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/hub/http.h"

#include <algorithm>
#include <format>
#include <thread>

namespace trainyard {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int mostAttempts = 5;

fs::path pathFrom(const char* variable, const fs::path& fallback) {
    const auto set = environmentVariable(variable);
    return set.empty() ? fallback : resolvePath(set);
}

fs::path hubHome() { return pathFrom("HF_HOME", userCacheFolder() / "huggingface"); }

std::string textIfPresent(const fs::path& file) {
    return fs::is_regular_file(file) ? std::string(trimmed(readFile(file))) : "";
}

std::string accessToken() {
    const auto token = environmentVariable("HF_TOKEN");
    return token.empty() ? textIfPresent(pathFrom("HF_TOKEN_PATH", hubHome() / "token")) : std::string(trimmed(token));
}

// Commits and file hashes become parts of paths, so nothing else is let through.
bool isHash(const std::string& text) {
    return (text.size() == 40 || text.size() == 64) && text.find_first_not_of("0123456789abcdef") == std::string::npos;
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

void pause(std::chrono::milliseconds time, const std::stop_token& stop) {
    for (; time > 0ms; time -= 50ms) {
        if (stop.stop_requested()) throw Stopped();
        std::this_thread::sleep_for(50ms);
    }
}

}

HubRepository::HubRepository(std::string name, std::string revision, Watcher watcher)
    : m_name(std::move(name)), m_revision(std::move(revision)), m_watcher(std::move(watcher)),
      m_folder(pathFrom("HF_HUB_CACHE", hubHome() / "hub") / ("models--" + replaced(m_name, "/", "--"))) {
    if (!isHash(m_revision)) m_revision = textIfPresent(m_folder / "refs" / "main");
    if (!isHash(m_revision)) m_revision.clear();
    const auto offline = environmentVariable("HF_HUB_OFFLINE");
    if (offline == "1" || parseBoolean(offline) == true) m_whyOffline = "HF_HUB_OFFLINE is set";
}

bool HubRepository::isValidName(const std::string& name) {
    const auto parts = split(name, "/");
    return parts.size() <= 2 && std::ranges::all_of(parts, [](const std::string& part) {
               return !part.empty() && part[0] != '.' && part == safeFileName(part) &&
                      part.find_first_of("+#") == std::string::npos;
           });
}

std::string HubRepository::urlOf(const std::string& file) const {
    auto endpoint = environmentVariable("HF_ENDPOINT");
    if (endpoint.ends_with('/')) endpoint.pop_back();
    return std::format("{}/{}/resolve/{}/{}", endpoint.empty() ? "https://huggingface.co" : endpoint, m_name,
                       m_revision.empty() ? "main" : m_revision, file);
}

fs::path HubRepository::snapshotPath(const std::string& file) const {
    return m_folder / "snapshots" / m_revision / file;
}

bool HubRepository::isCached(const std::string& file) const {
    return !m_revision.empty() && fs::exists(snapshotPath(file));
}

HttpResponse HubRepository::withRetries(const std::function<HttpResponse()>& attempt) const {
    for (int count = 1;; ++count) {
        auto response = attempt();
        const bool brokeOff = response.connected && !response.failure.empty();
        const bool passing = brokeOff || response.cannotResume || response.status == 429 || response.status >= 500;
        if (!passing || count == mostAttempts) return response;
        const auto asked = std::clamp<std::int64_t>(parseInteger(response.headers["retry-after"]).value_or(0), 0, 60);
        pause(std::max<std::chrono::milliseconds>(asked * 1s, 100ms * count * count), m_watcher.stop);
    }
}

std::optional<fs::path> HubRepository::fetch(const std::string& file) {
    const auto absenceMark = [&] { return m_folder / ".no_exist" / m_revision / file; };
    if (isCached(file)) return snapshotPath(file);
    if (!m_whyOffline.empty() || (!m_revision.empty() && fs::exists(absenceMark()))) return std::nullopt;

    m_watcher.report({"Looking up " + m_name});
    auto head = withRetries([&] { return send({.url = urlOf(file), .bearerToken = accessToken()}, m_watcher.stop); });
    m_refused = head.status == 401 || head.status == 403;
    if (head.status == 0) m_whyOffline = "the hub could not be reached (" + head.failure + ")";
    const auto reason = head.headers["x-error-code"];
    m_gated = reason == "GatedRepo";
    if (head.status == 404 && !m_revision.empty() && (reason.empty() || reason == "EntryNotFound")) {
        fs::create_directories(absenceMark().parent_path());
        writeFile(absenceMark(), "");
    }
    if (head.status == 0 || head.status == 404 || m_refused) return std::nullopt;

    const auto commit = m_revision.empty() ? head.headers["x-repo-commit"] : m_revision;
    const auto hash = linkedHeader(head, "x-linked-etag", "etag");
    if (head.status != 200 || !isHash(commit) || !isHash(hash))
        throw Error({.cause = std::format("The hub gave no usable answer for {} ({})", urlOf(file), faultOf(head)),
                     .remedy = "Try again later, or check HF_ENDPOINT"});
    if (m_revision.empty()) {
        m_revision = commit;
        fs::create_directories(m_folder / "refs");
        writeFile(m_folder / "refs" / "main", commit);
    }
    download(file, m_folder / "blobs" / hash,
             parseInteger(linkedHeader(head, "x-linked-size", "content-length")).value_or(0));
    fs::create_directories(snapshotPath(file).parent_path());
    std::error_code noLink;
    fs::create_symlink(fs::path("../../blobs") / hash, snapshotPath(file), noLink);
    if (!fs::exists(snapshotPath(file))) fs::copy_file(m_folder / "blobs" / hash, snapshotPath(file));
    return snapshotPath(file);
}

fs::path HubRepository::require(const std::string& file) {
    if (const auto path = fetch(file)) return *path;
    Problem problem{.key = "model.base",
                    .cause = std::format("{} is not a folder, and the hub has no such model with a {}", m_name, file),
                    .remedy = "Check the name"};
    if (m_gated) {
        problem.cause = m_name + " is gated";
        problem.remedy = "Ask for access on its page at huggingface.co, and set HF_TOKEN";
    } else if (m_refused) {
        problem.cause = std::format("{} is not a folder, and on the hub it is missing, private or gated", m_name);
        problem.remedy = "Check the name, and set HF_TOKEN if the model needs it";
    } else if (!m_whyOffline.empty()) {
        problem.cause = std::format("{} of {} is not in the cache, and {}", file, m_name, m_whyOffline);
        problem.remedy = "Go online, or set model.base to a model folder or to scratch/tiny";
    }
    throw InputError(problem);
}

void HubRepository::download(const std::string& file, const fs::path& blob, std::int64_t size) const {
    fs::create_directories(blob.parent_path());
    const auto locks = m_folder.parent_path() / ".locks" / m_folder.filename();
    fs::create_directories(locks);
    OutputFile lock(locks / (blob.filename().string() + ".trainyard.lock"), OutputFile::Mode::Append);
    while (!lock.tryLock()) pause(50ms, m_watcher.stop);
    if (fs::exists(blob)) return;

    const fs::path partial = blob.string() + ".trainyard.incomplete";
    const auto response = withRetries([&] {
        OutputFile output(partial, OutputFile::Mode::Append);
        auto done = static_cast<std::int64_t>(fs::file_size(partial));
        auto result = send({urlOf(file), accessToken(), done,
                            [&](std::string_view bytes) {
                                output.write(bytes);
                                m_watcher.report({"Downloading " + file, done += std::ssize(bytes), size});
                            }},
                           m_watcher.stop);
        if (result.cannotResume) fs::resize_file(partial, 0);
        output.sync();
        return result;
    });
    if (!response.failure.empty() || response.status >= 300)
        throw Error({.cause = std::format("Could not download {} ({})", urlOf(file), faultOf(response)),
                     .remedy = "Try again; the download goes on from where it stopped"});
    const auto hash = blob.filename().string();
    if ((hash.size() == 64 ? sha256OfFile(partial) : gitBlobId(partial)) != hash) {
        fs::remove(partial);
        throw Error({.cause = std::format("The download of {} does not match its hash", urlOf(file)),
                     .remedy = "Try again, and check any proxy or mirror in between"});
    }
    fs::rename(partial, blob);
}

}
