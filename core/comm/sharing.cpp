#include "core/comm/sharing.h"

#include "core/comm/failure.h"

namespace trainyard {

void together(Peers& peers, const std::function<void()>& work) {
    if (peers.size() == 1) {
        work();
        return;
    }
    std::string own;
    try {
        work();
    } catch (const std::exception& error) {
        auto failure = failureOf(error);
        if (peers.rank() > 0)
            failure["cause"] = "On rank " + std::to_string(peers.rank()) + ": " + failure["cause"].get<std::string>();
        own = jsonText(failure, -1);
    }
    for (const auto& failure : peers.gather(own))
        if (!failure.empty()) throwFailure(fromJsonText(failure));
}

void inTurn(Peers& peers, const std::function<void()>& work) {
    for (int rank = 0; rank < peers.size(); ++rank)
        together(peers, [&] {
            if (rank == peers.rank()) work();
        });
}

Strings gathered(Peers& peers, Strings own) {
    if (peers.size() == 1) return own;
    Strings all;
    for (const auto& part : peers.gather(jsonText(own, -1)))
        for (const auto& text : fromJsonText(part)) all.push_back(text.get<std::string>());
    return all;
}

}
