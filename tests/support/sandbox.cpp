#include "tests/support/sandbox.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/formats/safetensors.h"

#include <QTcpServer>

#include <array>
#include <format>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

std::string travelRows(int count, int offset) {
    constexpr std::array labels{"bus", "tram", "ferry"};
    constexpr std::array clues{"road wheels", "rails wire", "water deck"};
    constexpr std::array fillers{"the slow", "a very crowded", "our", "that new and shiny", "one more"};
    std::string text = "text,label\n";
    for (int row = offset; row < offset + count; ++row)
        text += std::format("{} {} number {},{}\n", fillers.at(row % 5), clues.at(row % 3), row, labels.at(row % 3));
    return text;
}

class BatchCountStopper final : public Callback {
public:
    explicit BatchCountStopper(int batches) : m_left(batches) {}

    std::string name() const override { return "stopper"; }
    void onTrainBatchEnd(Trainer& /*trainer*/, const BatchOutcome& /*outcome*/) override {
        if (--m_left == 0) m_stop.request_stop();
    }
    std::stop_token token() const { return m_stop.get_token(); }

private:
    int m_left;
    std::stop_source m_stop;
};

}

// Qt cannot remove what has a name that is not UTF-8.
Sandbox::~Sandbox() {
    std::error_code ignored;
    fs::remove_all(m_folder.path().toStdString(), ignored);
}

fs::path Sandbox::operator/(const std::string& name) const {
    return fs::canonical(m_folder.path().toStdString()) / name;
}

fs::path Sandbox::write(const std::string& name, const std::string& contents) const {
    auto file = *this / name;
    fs::create_directories(file.parent_path());
    writeFile(file, contents);
    return file;
}

fs::path Sandbox::configFile(int rows) const {
    write("train.csv", travelRows(rows, 0));
    write("valid.csv", travelRows(12, 1000));
    return write("config.yaml", "data: {train: train.csv, valid: valid.csv}\n"
                                "model: {base: scratch/tiny}\n"
                                "train: {batch_size: 4, threads: 1}\n"
                                "optimizer: {lr: 1.0e-3}\n");
}

fs::path Sandbox::autoConfigFile(int rows) const {
    configFile(rows);
    return write("auto.yaml", "data: {train: train.csv}\nmodel: {base: scratch/tiny}\ntrain: {threads: 1}\n");
}

fs::path Sandbox::multiLabelFile(int rows) const {
    std::string text = "text,label\n";
    for (int row = 0; row < rows; ++row) {
        const bool isRare = row % 10 == 3;
        // Only every other rare row shows it, so the label's probabilities stay low.
        text += std::format("{} {} note {},\"{}{}\"\n", row % 2 == 0 ? "wet rain" : "hot sun",
                            row % 20 == 3 || row % 7 == 0 ? "odd" : "usual", row % 9, row % 2 == 0 ? "wet" : "dry",
                            isRare ? ",rare" : "");
    }
    return write("tags.csv", text);
}

fs::path Sandbox::pairsConfigFile() const {
    std::string rows = "source,target\n";
    for (const auto* pair : {"wet,dry", "hot,cold", "up,down", "old,new", "big,small", "day,night", "in,out", "on,off"})
        rows += std::format("opposite of {}\n", pair);
    write("pairs.csv", rows);
    return write("pairs.yaml", "data: {train: pairs.csv, valid: pairs.csv, target: target, max_length: 64}\n"
                               "model: {base: scratch/tiny}\n"
                               "train: {batch_size: 3, threads: 1}\n"
                               "optimizer: {lr: 3.0e-3}\n");
}

Config Sandbox::config(const Strings& assignments, int rows) const { return loadConfig(configFile(rows), assignments); }

RunSummary Sandbox::train(const std::string& run, const Strings& assignments, const RunHooks& hooks, int rows) const {
    return trainyard::train({.config = config(assignments, rows), .folder = *this / run}, hooks);
}

std::set<std::string> namesIn(const fs::path& folder) {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename().string());
    return names;
}

std::vector<StepEvent> stepsOf(const fs::path& run) {
    std::vector<StepEvent> steps;
    for (const auto& event : EventReader(run).poll().events)
        if (const auto* step = std::get_if<StepEvent>(&event)) steps.push_back(*step);
    return steps;
}

Strings traceOf(const fs::path& run) {
    Strings trace;
    for (const auto& event : EventReader(run).poll().events) {
        if (const auto* step = std::get_if<StepEvent>(&event))
            trace.push_back(std::format("step {} loss {} lr {}", step->step, step->loss, step->learningRate));
        if (const auto* evaluation = std::get_if<EvalEvent>(&event))
            trace.push_back(std::format("eval {} {}", evaluation->step, toJson(evaluation->metrics).dump()));
    }
    for (const auto& name : namesIn(run / "checkpoints")) {
        trace.push_back(name);
        for (const auto& file : namesIn(run / "checkpoints" / name))
            if (file.ends_with(".safetensors"))
                trace.push_back(file + " " + sha256OfFile(run / "checkpoints" / name / file));
    }
    return trace;
}

double weightDistance(const fs::path& first, const fs::path& second) {
    const auto others = readSafetensors(second / "model.safetensors");
    double largest = 0;
    for (const auto& [name, tensor] : readSafetensors(first / "model.safetensors")) {
        const auto ours = toFloats(tensor);
        const auto theirs = toFloats(others.at(name));
        for (std::size_t i = 0; i < ours.size(); ++i)
            largest = std::max<double>(largest, std::fabs(ours[i] - theirs.at(i)));
    }
    return largest;
}

std::string freeAddress() {
    QTcpServer probe;
    probe.listen(QHostAddress::LocalHost);
    return std::format("127.0.0.1:{}", probe.serverPort());
}

RunHooks stoppingAfter(int batches) {
    const auto stopper = std::make_shared<BatchCountStopper>(batches);
    return {.watcher = {.stop = stopper->token()}, .callbacks = {stopper}};
}

}
