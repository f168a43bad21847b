#include "tests/peer/curation.h"

#include "core/base/files.h"
#include "core/curation/labelling_session.h"
#include "core/curation/row_map.h"

#include <chrono>

namespace trainyard::tests {
namespace {

Config embeddingConfigOf(const Json& request) { return {.model = {.base = request.at("model")}}; }

Examples curatedRowsOf(const Json& request) {
    Examples rows;
    for (const auto& text : request.at("texts")) {
        Example row{.text = text};
        if (request.contains("pairs")) row.pair = request["pairs"].at(rows.size()).get<std::string>();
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

// An empty `order` lets the session choose.
Json simulateOneLabelling(LabellingSession session, const Examples& pool, const Examples& test, const Json& request,
                          const std::vector<std::int64_t>& order) {
    const std::int64_t step = request.at(order.empty() ? "rows_per_refit" : "rows_per_score");
    const std::int64_t rowsPerScore = request.at("rows_per_score");
    const std::int64_t most = order.empty() ? request.at("most_labels").get<std::int64_t>() : std::ssize(order);
    std::vector<double> accuracies{sessionAccuracy(session, test)};
    std::chrono::duration<double> longestWait{};
    for (std::int64_t done = 0; done + step <= most; done += step) {
        const auto start = std::chrono::steady_clock::now();
        const auto offered = order.empty() ? session.next(step) : std::vector<Suggestion>();
        longestWait = std::max<std::chrono::duration<double>>(longestWait, std::chrono::steady_clock::now() - start);
        for (std::int64_t i = 0; i < step; ++i) {
            const auto row = order.empty() ? offered.at(i).row : order[done + i];
            session.answer(row, pool[row].labels);
        }
        if ((done + step) % rowsPerScore == 0) accuracies.push_back(sessionAccuracy(session, test));
    }
    return {{"accuracies", accuracies}, {"longest_wait", longestWait.count()}};
}

}

Json rowVectors(const Json& request) {
    const auto vectors = RowEmbedder(embeddingConfigOf(request)).vectorsOf(curatedRowsOf(request));
    writeFile(request.at("file").get<std::string>(),
              {reinterpret_cast<const char*>(vectors.values.data()), vectors.values.size() * sizeof(float)});
    return vectors.width;
}

Json simulatedLabelling(const Json& request) {
    const auto embedder = std::make_shared<RowEmbedder>(embeddingConfigOf(request));
    const auto pool = curatedRowsOf(request.at("pool"));
    const auto test = curatedRowsOf(request.at("test"));
    auto results = Json::array();
    for (const auto& run : request.at("runs")) {
        // Emptied rows are never offered, and the others keep their numbers.
        auto offered = pool;
        Examples labelled;
        for (const std::int64_t row : run.value("left_out", Json::array())) offered[row].text.clear();
        for (const std::int64_t row : run.value("labelled", Json::array())) labelled.push_back(pool[row]);
        results.push_back(simulateOneLabelling({embedder, {.names = request.at("names")}, labelled, offered, 0}, pool,
                                               test, request, run.value("order", std::vector<std::int64_t>())));
    }
    return results;
}

Json rowMap(const Json& request) {
    RowEmbedder embedder(embeddingConfigOf(request));
    const auto rows = curatedRowsOf(request);
    auto points = Json::array();
    for (const auto& point : mapRows(rows, embedder, 0)) points.push_back({point.row, point.x, point.y});
    return points;
}

}
