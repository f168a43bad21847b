#pragma once

#include "core/federation/name_map.h"
#include "core/federation/round_book.h"

namespace trainyard::federation {

// A site's end of the protocol. Tensors go by the site's own names. Each call tries again while the other end cannot be
// reached, for federation.patience; then, or for a refusal, it throws Error. It throws Stopped too.
class Client {
public:
    // Goes through the site's agent if federation.use_agent says so. `warn` hears when the other end is lost.
    Client(const FederationConfig& settings, Watcher watcher, std::function<void(const std::string&)> warn = {});
    ~Client();

    Terms join(const Terms& own);
    // As of the last answer.
    std::int64_t closedRounds() const { return m_closed; }

    // False if another site's starting weights came first.
    bool firstInit(const NamedTensors& weights, std::int64_t rank = 0);
    // The starting weights if `initial` and `step` is 0, else the average that follows this site's last upload, or
    // the newest. What comes back has been checked whole against `own`.
    Average initParams(const NamedTensors& own, bool initial, std::int64_t step, std::int64_t rank = 0);
    // The note's site is filled in, and so is its round if that is 0.
    Receipt uploadParams(const NamedTensors& weights, UploadNote note);
    // From the agent's disk. No tensors if the round has no average.
    NamedTensors fillParams(const NamedTensors& own, std::int64_t step, std::int64_t round, std::int64_t rank = 0);

    void report(std::int64_t round, std::int64_t rows, const Results& metrics);
    // Tries once, and also after a stop.
    bool leave();

private:
    class Calls;

    Receipt send(const NamedTensors& weights, const UploadNote& note, bool bfloat16);
    NamedTensors checked(const NamedTensors& received, const NamedTensors& own) const;

    FederationConfig m_settings;
    NameMap m_names;
    std::unique_ptr<Calls> m_calls;
    std::int64_t m_closed = 0;
    std::int64_t m_uploaded = 0;
};

}
