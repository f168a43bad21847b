// Shows the Python checks what the trainyard command keeps to itself. It reads a JSON request on stdin.
#include "core/backend/linear_probe.h"
#include "core/base/platform.h"
#include "core/config/config_file.h"
#include "core/data/dataset.h"
#include "core/predict/loaded_model.h"
#include "core/store/events.h"
#include "core/tasks/classification/calibration.h"
#include "core/tasks/classification/predictor.h"
#include "core/tasks/classification/thresholds.h"
#include "core/tasks/loading.h"
#include "core/text/characters.h"
#include "core/text/scripts.h"
#include "core/train/plan.h"
#include "tests/peer/chat_timings.h"
#include "tests/peer/chat_tokens.h"
#include "tests/peer/curation.h"
#include "tests/peer/decoders.h"
#include "tests/peer/onnx_table.h"
#include "tests/peer/templates.h"
#include "tests/peer/timings.h"

#include <iostream>

namespace {

using namespace trainyard;

Examples rowsOf(const Json& request) {
    Examples rows;
    for (const auto& text : request.at("texts")) {
        auto& row = rows.emplace_back(Example{.text = text.get<std::string>()});
        if (request.contains("pairs")) row.pair = request["pairs"].at(rows.size() - 1).get<std::string>();
    }
    return rows;
}

Json rowsAsJson(const EncodedRows& rows, const std::vector<std::int64_t>& order) {
    auto list = Json::array();
    for (const auto row : order) {
        const auto one = rows.batch({&row, 1}, 0);
        list.push_back({{"ids", one.tokens}, {"types", one.types}, {"labels", rows.labelsOf(row)}});
    }
    return list;
}

Json tokens(const Json& request) {
    const EncodedRows rows(rowsOf(request), openModel(request.at("model"), "", {}).tokenizer, request.at("max_length"));
    return rowsAsJson(rows, rowOrder(rows.size(), 0, 0, false));
}

// Each token as its id, its offsets in characters, and its word. A text is a string or a list of words.
Json offsets(const Json& request) {
    const auto tokenizer = openModel(request.at("model"), "", {}).tokenizer;
    auto list = Json::array();
    for (const auto& text : request.at("texts")) {
        const auto parts = text.is_array() ? text.get<Strings>() : Strings{text.get<std::string>()};
        const std::vector<CharacterOffsets> characters(parts.begin(), parts.end());
        auto& row = list.emplace_back(Json::array());
        for (const auto& token : text.is_array() ? tokenizer.tokensOfWords(parts) : tokenizer.tokensOf(parts[0])) {
            const auto& part = characters[text.is_array() ? token.word : 0];
            row.push_back({token.id, part.characterAt(token.begin), part.characterAt(token.end), token.word});
        }
    }
    return list;
}

Json texts(const Json& request) {
    auto list = Json::array();
    for (const auto& row : loadDataset(loadConfig(request.at("config").get<std::string>())).train)
        list.push_back(row.text);
    return list;
}

// The training rows in the order of the first epoch.
Json batches(const Json& request) {
    const auto plan = makePlan(loadConfig(request.at("config").get<std::string>()), {});
    return rowsAsJson(plan.train, rowOrder(plan.train.size(), plan.config.seed, 0, plan.config.train.shuffle));
}

Json logits(const Json& request) {
    LoadedModel model(request.at("model").get<std::string>());
    const auto& classifier = dynamic_cast<const ClassificationPredictor&>(model.predictor());
    return classifier.score(model.learner(), rowsOf(request), {}).scores.logits;
}

// The logits of the rows that it was fitted on.
Json linearProbe(const Json& request) {
    const std::int64_t count = request.at("rows");
    LabelledVectors data{.vectors = request.at("vectors"), .targets = request.at("targets")};
    data.width = std::ssize(data.vectors) / count;
    data.outputs = std::ssize(data.targets) / count;
    const LossSpec loss{.multiLabel = request.at("loss") == "multi_label",
                        .kind = request.at("loss") == "regression" ? LossKind::SquaredError : LossKind::CrossEntropy};
    const auto rows = rowOrder(count, 0, 0, false);
    return logitsOf(fitLinearProbe(data, rows, {.loss = loss, .penalty = request.at("penalty")}), data, rows);
}

Json calibration(const Json& request) {
    Scores scores{request.at("labels"), request.at("multi_label"), request.at("logits"), request.at("truth")};
    const auto found = fitCalibration(scores);
    scores.logits = calibrated(scores.logits, found);
    return {{"scale", found.scale}, {"shifts", found.shifts}, {"thresholds", searchThresholds(scores)}};
}

Json unknownScript(const Json& request) {
    const Strings texts = request.at("texts");
    const auto script = scriptUnknownTo(openModel(request.at("model"), "", {}).tokenizer, {texts.begin(), texts.end()});
    return script ? Json(*script) : Json();
}

Json overlap(const Json& request) {
    std::vector<Writing> writings;
    for (const auto& output : request.at("outputs"))
        writings.push_back({"", output, request.at("references").at(writings.size())});
    return toJson(overlapMetrics(writings));
}

Json decoded(const Json& request) {
    const auto tokenizer = openModel(request.at("model"), "", {}).tokenizer;
    auto list = Json::array();
    for (const auto& row : rowsOf(request)) list.push_back(tokenizer.decode(tokenizer.idsOf(row.text)));
    return list;
}

Json metrics(const Json& request) {
    const Scores scores{request.at("labels"), request.at("multi_label"), request.at("logits"), request.at("truth")};
    const Evaluation evaluation{
        {.names = Strings(scores.labels)}, request.at("threshold"), request.at("top_k"), scores};
    auto answer = toJson(evaluation, evaluation.report());
    answer["batch"] = toJson(batchMetrics(scores, evaluation.threshold));
    answer["search"] = {{"micro", searchThreshold(scores, false).threshold},
                        {"macro", searchThreshold(scores, true).threshold}};
    return answer;
}

}

int main(int argc, char** argv) {
    keepFreedMemory();
    try {
        const std::map<std::string, Json (*)(const Json&)> questions{{"tokens", tokens},
                                                                     {"offsets", offsets},
                                                                     {"texts", texts},
                                                                     {"batches", batches},
                                                                     {"logits", logits},
                                                                     {"metrics", metrics},
                                                                     {"linear_probe", linearProbe},
                                                                     {"calibration", calibration},
                                                                     {"unknown_script", unknownScript},
                                                                     {"overlap", overlap},
                                                                     {"decoded", decoded},
                                                                     {"row_vectors", tests::rowVectors},
                                                                     {"audits", tests::auditRankings},
                                                                     {"labelling", tests::simulatedLabelling},
                                                                     {"row_map", tests::rowMap},
                                                                     {"decoder_tokens", tests::decoderTokens},
                                                                     {"chat_tokens", tests::chatTokens},
                                                                     {"learnt_chat_files", tests::learntChatFiles},
                                                                     {"templates", tests::renderedTemplates},
                                                                     {"decoder_outputs", tests::decoderOutputs},
                                                                     {"decoder_training", tests::decoderTraining},
                                                                     {"chat_batches", tests::chatBatches},
                                                                     {"onnx_table", tests::writeOnnxTable},
                                                                     {"time_decoding", tests::timeDecoding},
                                                                     {"time_generation", tests::timeGeneration},
                                                                     {"time_sum", tests::timeSum},
                                                                     {"time_product", tests::timeProduct},
                                                                     {"time_prediction", tests::timePrediction},
                                                                     {"time_checkpoint", tests::timeCheckpoint}};
        std::cout << jsonText(
            questions.at(argc == 2 ? argv[1] : "")(std::cin.peek() == EOF ? Json() : Json::parse(std::cin)), -1);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
