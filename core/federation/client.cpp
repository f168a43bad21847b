#include "core/federation/client.h"

#include "core/base/numbers.h"
#include "core/base/path_text.h"
#include "core/federation/wire.h"
#include "core/formats/safetensors.h"

#include <format>
#include <random>
#include <thread>

namespace trainyard::federation {

using namespace std::chrono_literals;

// A Claim call that stays open for as long as this lives.
class OpenClaim {
public:
    OpenClaim() = default;
    OpenClaim(const OpenClaim&) = delete;
    OpenClaim& operator=(const OpenClaim&) = delete;

    ~OpenClaim() {
        m_context.TryCancel();
        if (m_reader) static_cast<void>(m_reader->Finish());
    }

    grpc::Status open(const Connection& connection, const v1::ClaimRequest& request, const std::stop_token& stop) {
        connection.authorize(m_context);
        const std::stop_callback cancel(stop, [this] { m_context.TryCancel(); });
        m_reader = connection.stub().Claim(&m_context, request);
        if (v1::Done granted; m_reader->Read(&granted)) return grpc::Status::OK;
        const auto status = std::exchange(m_reader, nullptr)->Finish();
        return status.error_code() == grpc::UNIMPLEMENTED ? grpc::Status::OK : status;  // an older coordinator
    }

private:
    grpc::ClientContext m_context;
    std::unique_ptr<grpc::ClientReader<v1::Done>> m_reader;
};

namespace {

// gRPC gives a failed handshake the status of a lost connection, so only the text tells that it will never succeed.
void throwIfHandshakeFailed(const std::string& message, const std::string& address) {
    const auto mentions = [text = lowerAscii(message)](const char* words) {
        return text.find(words) != std::string::npos;
    };
    if (mentions("is not in peer certificate") || mentions("hostname verification"))
        throw InputError({.key = "federation.address",
                          .cause = std::format("The certificate of {} is not for that host", address),
                          .remedy = "Use a host that the certificate was made for"});
    if (mentions("certificate_verify_failed") || mentions("certificate verify failed"))
        throw InputError(
            {.key = "federation.credentials",
             .cause =
                 std::format("The certificate of {} is not the one in federation.credentials, or has expired", address),
             .remedy = "Use the folder that was made for this coordinator"});
    if (mentions("wrong_version_number") || mentions("wrong version number"))
        throw InputError({.key = "federation.credentials",
                          .cause = address + " does not use TLS, and this site has credentials",
                          .remedy = "Set federation.credentials at both ends or at neither"});
}

}

class Client::Calls {
public:
    Calls(const FederationConfig& settings, Watcher watcher, std::function<void(const std::string&)> warn)
        : connection(settings, settings.useAgent), m_coordinator(settings.address), m_patience(settings.patience),
          m_watcher(std::move(watcher)), m_warn(std::move(warn)) {}

    void make(const std::string& activity,
              const std::function<grpc::Status(grpc::ClientContext&, v1::Federation::Stub&)>& call) {
        std::optional<std::chrono::steady_clock::time_point> lost;
        while (true) {
            m_watcher.report({lost ? "Trying to reach " + connection.address() : activity});
            grpc::ClientContext context;
            connection.authorize(context);
            const std::stop_callback cancel(m_watcher.stop, [&] { context.TryCancel(); });
            auto status = renewClaim();
            if (status.ok()) status = call(context, connection.stub());
            if (status.ok()) return;
            if (m_watcher.stop.stop_requested()) throw Stopped();
            throwUnlessTransient(status);
            if (!lost && m_warn)
                m_warn(std::format("{} cannot be reached; trying again for {}", connection.address(),
                                   formatDuration(m_patience)));
            if (!lost) lost = std::chrono::steady_clock::now();
            if (std::chrono::duration<double>(std::chrono::steady_clock::now() - *lost).count() >= m_patience)
                throw Error({.cause = std::format("{} could not be reached for {}: {}", connection.address(),
                                                  formatDuration(m_patience), status.error_message()),
                             .remedy = "Check that it is running, and that both ends or neither have credentials"});
            std::this_thread::sleep_for(200ms);
        }
    }

    Connection connection;
    v1::ClaimRequest claim;  // with no key if the id is not to be claimed
    std::unique_ptr<OpenClaim> openClaim;

private:
    // A claim ends unnoticed when the coordinator restarts, so it is made again before each call.
    grpc::Status renewClaim() {
        if (claim.key().empty()) return grpc::Status::OK;
        auto renewed = std::make_unique<OpenClaim>();
        auto status = renewed->open(connection, claim, m_watcher.stop);
        openClaim = std::move(renewed);
        return status;
    }

    void throwUnlessTransient(const grpc::Status& status) const {
        const auto& message = status.error_message();
        if (status.error_code() == grpc::UNAVAILABLE) throwIfHandshakeFailed(message, m_coordinator);
        if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::CANCELLED) return;
        const Problem problem{.cause = std::format("{} says: {}", connection.address(), message)};
        if (status.error_code() == grpc::INVALID_ARGUMENT || status.error_code() == grpc::UNAUTHENTICATED)
            throw InputError(problem);
        throw Error(problem);
    }

    std::string m_coordinator;
    double m_patience;
    Watcher m_watcher;
    std::function<void(const std::string&)> m_warn;
};

Client::Client(const FederationConfig& settings, Watcher watcher, std::function<void(const std::string&)> warn)
    : m_settings(settings), m_names(settings.nameMap),
      m_calls(std::make_unique<Calls>(settings, std::move(watcher), std::move(warn))) {
    checkSiteId(settings.id);
}

Client::~Client() = default;

void Client::claimId() {
    std::random_device random;
    m_calls->claim.set_site(m_settings.id);
    m_calls->claim.set_key(std::format("{:08x}{:08x}", random(), random()));
}

FederationSpec Client::join(const FederationSpec& own) {
    v1::JoinRequest request;
    request.set_claim_key(m_calls->claim.key());
    request.set_site(m_settings.id);
    *request.mutable_terms() = toWire(own);
    v1::JoinReply reply;
    while (!reply.ready())
        m_calls->make("Waiting for the other sites to join",
                      [&](auto& context, auto& stub) { return stub.Join(&context, request, &reply); });
    m_closed = reply.closed_rounds();
    return specFrom(reply.terms());
}

Receipt Client::send(const NamedTensors& weights, const UploadInfo& info, bool bfloat16) {
    const auto tensors = m_names.outward(weights);
    v1::UploadPart first;
    auto& header = *first.mutable_header();
    header.set_site(m_settings.id);
    header.set_claim_key(m_calls->claim.key());
    header.set_round(info.round);
    header.set_rank(info.rank);
    header.set_steps_per_round(info.stepsPerRound);
    header.set_examples(info.examples);
    header.mutable_metrics()->insert(info.metrics.begin(), info.metrics.end());
    header.set_will_report(info.willReport);
    describeTensors(tensors, bfloat16, *header.mutable_tensors());
    v1::UploadReply reply;
    m_calls->make("Uploading", [&](auto& context, auto& stub) {
        const auto writer = stub.Upload(&context, &reply);
        v1::UploadPart part;
        const auto write = [&](std::string_view bytes) {
            part.set_data(bytes);
            return writer->Write(part);
        };
        if (writer->Write(first) && sendTensors(tensors, bfloat16, write)) writer->WritesDone();
        return writer->Finish();
    });
    return static_cast<Receipt>(reply.receipt());
}

bool Client::firstInit(const NamedTensors& weights, std::int64_t rank) {
    return send(weights, {.rank = rank}, false) == Receipt::Counted;
}

Receipt Client::uploadParams(const NamedTensors& weights, UploadInfo info) {
    if (info.round == 0) info.round = m_closed + 1;
    const auto receipt = send(weights, info, m_settings.transfer == "bf16");
    m_uploaded = info.round;
    return receipt;
}

NamedTensors Client::checked(const NamedTensors& received, const NamedTensors& own) const {
    auto tensors = m_names.inward(received);
    checkShapes(shapesOf(tensors), shapesOf(own));
    checkFinite(tensors);
    return tensors;
}

Average Client::initParams(const NamedTensors& own, bool initial, std::int64_t step, std::int64_t rank) {
    const bool starting = initial && step == 0;
    v1::FetchRequest request;
    request.set_site(m_settings.id);
    request.set_round(starting ? 0 : std::max(m_uploaded, m_closed));
    request.set_or_later(!starting);
    request.set_rank(rank);
    request.set_step(step);
    request.set_wait_seconds(5);
    request.set_type(m_settings.transfer == "bf16" && request.round() > 0 ? v1::BFLOAT16 : v1::FLOAT32);
    std::int64_t mostBytes = 1'000'000;  // some slack, so that an unknown tensor is refused by name and not by size
    for (const auto& [name, tensor] : own) mostBytes += 8 * elementCount(tensor.shape);

    std::optional<Average> average;
    const auto fetch = [&](grpc::ClientContext& context, v1::Federation::Stub& stub) {
        const auto reader = stub.Fetch(&context, request);
        v1::FetchPart first;
        if (!reader->Read(&first) || !first.header().ready()) return reader->Finish();
        const auto& header = first.header();
        const auto tensors = TensorManifest(header.tensors(), mostBytes).receive(partsOf<v1::FetchPart>(*reader));
        auto status = reader->Finish();
        if (status.ok() && !tensors) throw Error({.cause = "The average ended before its tensors did"});
        if (status.ok()) average = {header.round(), header.finished(), checked(*tensors, own)};
        return status;
    };
    while (!average) m_calls->make(std::format("Waiting for the average of round {}", request.round()), fetch);
    m_closed = std::max(m_closed, average->round);
    return *average;
}

NamedTensors Client::fillParams(const NamedTensors& own, std::int64_t step, std::int64_t round, std::int64_t rank) {
    v1::FillRequest request;
    request.set_site(m_settings.id);
    request.set_round(round);
    request.set_rank(rank);
    request.set_step(step);
    v1::FillReply reply;
    m_calls->make("Asking the agent", [&](auto& context, auto& stub) { return stub.Fill(&context, request, &reply); });
    if (reply.file().empty()) return {};
    auto tensors = checked(readSafetensors(pathFromText(reply.file())), own);
    m_closed = std::max(m_closed, round);
    return tensors;
}

void Client::report(std::int64_t round, std::int64_t rows, const Results& metrics) {
    v1::ReportRequest request;
    request.set_site(m_settings.id);
    request.set_round(round);
    request.set_rows(rows);
    request.mutable_metrics()->insert(metrics.begin(), metrics.end());
    v1::Done done;
    m_calls->make("Reporting", [&](auto& context, auto& stub) { return stub.Report(&context, request, &done); });
}

bool Client::leave() {
    v1::LeaveRequest request;
    request.set_site(m_settings.id);
    v1::Done done;
    grpc::ClientContext context;
    m_calls->connection.authorize(context);
    context.set_deadline(std::chrono::system_clock::now() + 2s);
    const bool told = m_calls->connection.stub().Leave(&context, request, &done).ok();
    m_calls->openClaim.reset();
    return told;
}

}
