#include "tests/peer/curation.h"

#include "core/base/files.h"
#include "core/curation/audit.h"
#include "core/curation/labelling_session.h"
#include "core/curation/row_map.h"

#include <chrono>

namespace trainyard::tests {
namespace {

Config embeddingConfigOf(const Json& request) {
    Config config;
    config.model.base = request.at("model").get<std::string>();
    config.train.threads = request.value("threads", 0);
    return config;
}

Examples curatedRowsOf(const Json& request) {
    Examples rows;
    for (const auto& text : request.at("texts")) {
        Example row{.text = text.get<std::string>()};
        if (request.contains("labels")) row.labels = {request["labels"].at(rows.size()).get<int>()};
        rows.push_back(std::move(row));
    }
    return rows;
}

double sessionAccuracy(LabellingSession& session, const Examples& test) {
    session.refit();
    const auto isRight = [&](const Suggestion& guess) { return guess.suggested == test[guess.row].labels; };
    return static_cast<double>(std::ranges::count_if(session.predict(test), isRight)) / std::ssize(test);
}

// It goes on until it has both `least_labels` and the target's accuracy, or else until `most_labels`.
Json simulateOneLabelling(LabellingSession& session, const Examples& pool, const Examples& test, const Json& run) {
    using Clock = std::chrono::steady_clock;
    const auto step = run.at("step").get<std::size_t>();
    const auto order = run.value("order", std::vector<std::int64_t>());
    const auto offerNext = [&](std::size_t done) {
        std::vector<std::int64_t> rows(step);
        if (order.empty())
            std::ranges::transform(session.next(std::ssize(rows)), rows.begin(), &Suggestion::row);
        else
            std::ranges::copy(std::span(order).subspan(done, step), rows.begin());
        return rows;
    };

    std::vector<double> accuracies;
    std::vector<std::int64_t> labelled;
    std::chrono::duration<double> longestWait{};
    while (labelled.size() + step <= run.at("most_labels").get<std::size_t>()) {
        const auto start = Clock::now();
        const auto offered = offerNext(labelled.size());
        longestWait = std::max<std::chrono::duration<double>>(longestWait, Clock::now() - start);
        accuracies.push_back(sessionAccuracy(session, test));
        if (labelled.size() >= run.at("least_labels").get<std::size_t>() &&
            std::ranges::max(accuracies) >= run.at("target").get<double>())
            break;
        for (const auto row : offered) session.answer(row, pool[row].labels);
        labelled.insert(labelled.end(), offered.begin(), offered.end());
    }
    return {{"accuracies", accuracies}, {"labelled", labelled}, {"longest_wait", longestWait.count()}};
}

}

Json rowVectors(const Json& request) {
    const auto vectors = RowEmbedder(embeddingConfigOf(request)).vectorsOf(curatedRowsOf(request));
    const std::string_view bytes(reinterpret_cast<const char*>(vectors.values.data()),
                                 vectors.values.size() * sizeof(float));
    writeFile(request.at("file").get<std::string>(), bytes);
    return vectors.width;
}

Json auditRankings(const Json& request) {
    RowEmbedder embedder(embeddingConfigOf(request));
    const LabelSet names{.names = request.at("names").get<Strings>()};
    auto rows = curatedRowsOf(request);
    auto results = Json::array();
    for (const auto& labels : request.at("label_lists")) {
        for (std::size_t row = 0; row < rows.size(); ++row) rows[row].labels = {labels.at(row).get<int>()};
        const auto audit = auditRows(rows, names, embedder, Config().seed);
        std::vector<std::int64_t> ranking(rows.size());
        std::vector<int> suggested(rows.size());
        std::ranges::transform(audit.findings, ranking.begin(), &AuditFinding::row);
        for (const auto& finding : audit.findings) suggested[finding.row] = finding.suggested.front();
        results.push_back({{"ranking", ranking}, {"suggested", suggested}, {"suspects", audit.suspects}});
    }
    return results;
}

Json simulatedLabelling(const Json& request) {
    const auto embedder = std::make_shared<RowEmbedder>(embeddingConfigOf(request));
    const LabelSet names{.names = request.at("names").get<Strings>()};
    const auto pool = curatedRowsOf(request.at("pool"));
    const auto test = curatedRowsOf(request.at("test"));
    auto results = Json::array();
    for (const auto& run : request.at("runs")) {
        // Emptied rows are never offered, and the others keep their numbers.
        auto offered = pool;
        Examples labelled;
        for (const auto row : run.value("left_out", std::vector<std::size_t>())) offered[row].text.clear();
        for (const auto row : run.value("labelled", std::vector<std::size_t>())) labelled.push_back(pool[row]);
        LabellingSession session(embedder, names, labelled, offered, 0);
        results.push_back(simulateOneLabelling(session, pool, test, run));
    }
    return results;
}

Json rowMap(const Json& request) {
    RowEmbedder embedder(embeddingConfigOf(request));
    auto points = Json::array();
    for (const auto& point : mapRows(curatedRowsOf(request), embedder, 0))
        points.push_back({point.row, point.x, point.y});
    return points;
}

}
