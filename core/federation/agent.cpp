#include "core/federation/agent.h"

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/path_text.h"
#include "core/federation/credentials.h"
#include "core/federation/round_files.h"
#include "core/federation/wire.h"

#include <grpcpp/security/server_credentials.h>

#include <format>
#include <regex>

namespace trainyard::federation {

namespace fs = std::filesystem;

class Agent::Service final : public v1::Federation::Service {
public:
    Service(const FederationConfig& settings, const fs::path& folder)
        : m_upstream(settings, false), m_folder(resolvePath(folder)), m_mostBytes(settings.maxMegabytes * 1'000'000) {
        checkAddress(settings.agentAddress, false, "federation.agent_address");
        m_server =
            listen(*this, settings.agentAddress, "federation.agent_address", grpc::InsecureServerCredentials(), m_port);
    }
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;
    ~Service() override { m_server->Shutdown(std::chrono::system_clock::now()); }

    int port() const { return m_port; }

private:
    using Status = grpc::Status;
    static constexpr std::int64_t keptRounds = 10;

    std::unique_ptr<grpc::ClientContext> upstreamContext(const grpc::ServerContext& context) const {
        auto own = grpc::ClientContext::FromServerContext(context);
        m_upstream.authorize(*own);
        return own;
    }

    fs::path fileFor(std::int64_t step, std::int64_t round, const std::string& site, std::int64_t rank) const {
        checkSiteId(site);
        if (step < 0 || round < 0 || rank < 0) throw InputError({.cause = "A step, round or rank is negative"});
        return m_folder / std::format("{}-{}-{}", step, round, site) / shardFileName(rank);
    }

    // Deletes only shard files, and then their folder if it is empty.
    void dropOldRounds(std::int64_t newest, const std::string& site, std::int64_t rank) const {
        std::error_code inUse;
        for (const auto& path : std::vector<fs::path>(fs::directory_iterator(m_folder), {})) {
            const auto name = path.filename().string();
            std::smatch parts;
            if (!std::regex_match(name, parts, std::regex(R"(\d+-(\d+)-(.+))")) || parts.str(2) != site ||
                parseInteger(parts.str(1)) > newest - keptRounds || fs::is_symlink(path))
                continue;
            fs::remove(path / shardFileName(rank), inUse);
            fs::remove(path, inUse);
        }
    }

    // Keeps what it fetches, and hands each part to `pass`.
    Status fetchAndKeep(const grpc::ServerContext& context, const v1::FetchRequest& request,
                        const std::function<void(const v1::FetchPart&)>& pass) {
        const auto own = upstreamContext(context);
        const auto reader = m_upstream.stub().Fetch(own.get(), request);
        v1::FetchPart part;
        if (!reader->Read(&part)) return reader->Finish();
        pass(part);
        if (!part.header().ready()) return reader->Finish();
        const auto round = part.header().round();
        const auto file = fileFor(request.step(), round, request.site(), request.rank());
        const auto partial = m_folder / std::format(".partial-{}", ++m_transfers);
        fs::create_directories(file.parent_path());
        const auto next = [&]() -> std::optional<std::string> {
            if (!reader->Read(&part)) return std::nullopt;
            pass(part);
            return part.data();
        };
        if (TensorManifest(part.header().tensors(), m_mostBytes).receiveFile(next, partial)) fs::rename(partial, file);
        fs::remove(partial);
        dropOldRounds(round, request.site(), request.rank());
        return reader->Finish();
    }

    Status Fetch(grpc::ServerContext* context, const v1::FetchRequest* request,
                 grpc::ServerWriter<v1::FetchPart>* writer) override {
        return statusOf(
            [&] { return fetchAndKeep(*context, *request, [&](const v1::FetchPart& part) { writer->Write(part); }); });
    }

    Status Fill(grpc::ServerContext* context, const v1::FillRequest* request, v1::FillReply* reply) override {
        return statusOf([&] {
            const auto file = fileFor(request->step(), request->round(), request->site(), request->rank());
            v1::FetchRequest fetch;
            fetch.set_site(request->site());
            fetch.set_round(request->round());
            fetch.set_rank(request->rank());
            fetch.set_step(request->step());
            auto status = fs::exists(file) ? Status::OK : fetchAndKeep(*context, fetch, [](const v1::FetchPart&) {});
            if (fs::exists(file)) reply->set_file(pathToText(file.string()));
            return status;
        });
    }

    Status Upload(grpc::ServerContext* context, grpc::ServerReader<v1::UploadPart>* reader,
                  v1::UploadReply* reply) override {
        const auto own = upstreamContext(*context);
        const auto writer = m_upstream.stub().Upload(own.get(), reply);
        for (v1::UploadPart part; reader->Read(&part) && writer->Write(part);) continue;
        writer->WritesDone();
        return writer->Finish();
    }

    Status Claim(grpc::ServerContext* context, const v1::ClaimRequest* request,
                 grpc::ServerWriter<v1::Done>* writer) override {
        const auto own = upstreamContext(*context);
        const auto reader = m_upstream.stub().Claim(own.get(), *request);
        for (v1::Done granted; reader->Read(&granted);) writer->Write(granted);
        return reader->Finish();
    }

    Status Join(grpc::ServerContext* context, const v1::JoinRequest* request, v1::JoinReply* reply) override {
        return m_upstream.stub().Join(upstreamContext(*context).get(), *request, reply);
    }

    Status Report(grpc::ServerContext* context, const v1::ReportRequest* request, v1::Done* reply) override {
        return m_upstream.stub().Report(upstreamContext(*context).get(), *request, reply);
    }

    Status Leave(grpc::ServerContext* context, const v1::LeaveRequest* request, v1::Done* reply) override {
        return m_upstream.stub().Leave(upstreamContext(*context).get(), *request, reply);
    }

    Connection m_upstream;
    fs::path m_folder;
    std::int64_t m_mostBytes;
    std::atomic<std::int64_t> m_transfers = 0;
    int m_port = 0;
    std::unique_ptr<grpc::Server> m_server;
};

Agent::Agent(const FederationConfig& settings, const fs::path& folder)
    : m_service(std::make_unique<Service>(settings, folder)) {}

Agent::~Agent() = default;

int Agent::port() const { return m_service->port(); }

}
