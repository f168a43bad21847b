#pragma once

#include "core/federation/protocol.h"
#include "core/tensor/tensor_data.h"
#include "federation.grpc.pb.h"

#include <grpcpp/server.h>

// What the server, the client and the agent share of the protocol.
namespace trainyard::federation {

using TensorList = google::protobuf::RepeatedPtrField<v1::Tensor>;
using MetricMap = google::protobuf::Map<std::string, double>;
// Gives the next part's bytes, or nothing at the stream's end.
using PartSource = std::function<std::optional<std::string>()>;

FederationSpec specFrom(const v1::Terms& terms);
v1::Terms toWire(const FederationSpec& spec);
// Throws InputError if there are too many metrics, or a name is too long.
Results metricsFrom(const MetricMap& metrics);

void describeTensors(const NamedTensors& tensors, bool bfloat16, TensorList& list);
// Returns false as soon as `write` does.
bool sendTensors(const NamedTensors& tensors, bool bfloat16, const std::function<bool(std::string_view)>& write);

// The names, shapes and types of the tensors that follow a header. Errors are InputError.
class TensorManifest {
public:
    TensorManifest(const TensorList& list, std::int64_t mostBytes);

    Shapes shapes() const;
    // Returns false if the stream ends before the tensors are complete.
    bool receiveFile(const PartSource& next, const std::filesystem::path& file) const;
    std::optional<NamedTensors> receive(const PartSource& next) const;

private:
    bool drain(const PartSource& next, const std::function<void(std::string_view)>& take) const;

    std::vector<std::pair<std::string, TensorData>> m_tensors;  // with no bytes
    std::size_t m_bytes = 0;
};

template <typename Part, typename Reader>
PartSource partsOf(Reader& reader) {
    return [&reader] {
        Part part;
        return reader.Read(&part) ? std::optional(std::move(*part.mutable_data())) : std::nullopt;
    };
}

// Turns what `work` throws into a status.
grpc::Status statusOf(const std::function<grpc::Status()>& work);
// Throws InputError, naming the setting `key`, if it cannot listen.
std::unique_ptr<grpc::Server> listen(grpc::Service& service, const std::string& address, const std::string& key,
                                     const std::shared_ptr<grpc::ServerCredentials>& credentials, int& port);

// A channel to a coordinator or to an agent.
class Connection {
public:
    // Throws InputError.
    Connection(const FederationConfig& settings, bool toAgent);

    v1::Federation::Stub& stub() const { return *m_stub; }
    const std::string& address() const { return m_address; }
    void authorize(grpc::ClientContext& context) const;

private:
    std::string m_address;
    std::string m_token;
    std::unique_ptr<v1::Federation::Stub> m_stub;
};

}
