#include "tests/fuzz/parsers.h"

#include "core/config/config_file.h"
#include "core/config/fields.h"
#include "core/curves/history.h"
#include "core/data/duplicate_corrections.h"
#include "core/erniekit/erniekit.h"
#include "core/formats/safetensors.h"
#include "core/formats/torch_file.h"
#include "core/store/checkpoints.h"
#include "core/sweep/sweep.h"
#include "core/tasks/loading.h"
#include "core/tasks/proposal.h"
#include "core/text/jinja/template.h"
#include "core/text/tokenizer.h"
#include "tests/support/gzipped.h"
#include "tests/support/workbook_file.h"

#include <fstream>
#include <set>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

struct Input {
    const std::string& bytes;
    const fs::path& scratch;

    fs::path asFile(const char* name) const {
        std::ofstream(scratch / name, std::ios::binary) << bytes;
        return scratch / name;
    }
};

void require(bool condition, const char* fault) {
    if (!condition) throw std::logic_error(fault);
}

// What is read has to survive being written.
void readConfig(const Input& input) {
    const auto file = input.asFile("config.yaml");
    const auto text = readConfigText(file);
    const auto config = parseConfig(text, file);
    require(toYaml(parseConfig(toYaml(config), file)) == toYaml(config), "it does not read back as it was written");
    editedConfig(text, file, fieldFor("train.epochs"), "17");
}

void readDataFile(const fs::path& file) {
    const auto dataset = loadDataset(parseConfig(proposeConfig(file), file.parent_path() / "config.yaml"));
    Strings warnings;
    if (dataset.task != "entities") loadTexts(file, dataset.settings, warnings);
}

void readData(const Input& input, const char* name) { readDataFile(input.asFile(name)); }

// The lines are the XML of the sheet, the shared texts and the styles. Bytes changed in a zip would only fail its
// checksum.
void readSheetXml(const Input& input) {
    auto lines = split(input.bytes, "\n");
    lines.resize(3);
    writeWorkbook(input.scratch / "data.xlsx",
                  {.sheets = {{"Sheet1", lines[0]}}, .sharedTexts = lines[1], .styles = lines[2]});
    readDataFile(input.scratch / "data.xlsx");
}

// The bytes are the MessagePack, for the same reason.
void readDocBinMessage(const Input& input) { readData({gzipped(input.bytes), input.scratch}, "data.spacy"); }

void useTensors(const NamedTensors& tensors) {
    for (const auto& [name, tensor] : tensors)
        require(std::string(static_cast<const char*>(tensor.bytes), byteSize(tensor)).size() % 2 == 0, "an odd size");
}

void readEvents(const Input& input) {
    input.asFile("events.jsonl");
    EventReader reader(input.scratch);
    History history;
    history.catchUp(reader);
    latestStep(input.scratch);
    for (const auto& metric : history.metrics())
        if (const auto series = history.training(metric))
            outline(*series->timeline, series->values, {Axis::Epoch, 0, history.end(Axis::Epoch), 50});
}

void readRecords(const Input& input) {
    const auto folder = input.asFile("checkpoint.json").parent_path();
    input.asFile("run.json");
    configFrom(readRunInfo(folder).settings);
    configFrom(readCheckpointInfo(folder).settings);
}

// The first line is the text, and the rest tokenizer.json.
void readTokenizer(const Input& input) {
    const auto end = std::min(input.bytes.find('\n'), input.bytes.size());
    std::optional<Tokenizer> tokenizer;
    try {
        tokenizer = loadTokenizer({{"tokenizer.json", input.bytes.substr(end)}});
    } catch (const std::logic_error& refusal) {
        throw InputError({.cause = refusal.what()});
    }
    const auto text = input.bytes.substr(0, end);
    tokenizer->decode(tokenizer->encode(text, "a b", 40).ids);
    TokenIds ids;
    for (const auto& token : tokenizer->tokensOf(text)) {
        if (token.begin > token.end || token.end > text.size()) throw std::logic_error("An offset is outside the text");
        ids.push_back(token.id);
    }
    if (ids != tokenizer->idsOf(text)) throw std::logic_error("Asking for offsets changed the ids");
}

// The first line is what the user says, and the rest a chat template.
void readTemplate(const Input& input) {
    const auto end = std::min(input.bytes.find('\n'), input.bytes.size());
    auto messages = Json::array();
    messages.push_back({{"role", "system"}, {"content", "Be brief."}});
    messages.push_back({{"role", "user"}, {"content", input.bytes.substr(0, end)}});
    messages.push_back({{"role", "assistant"}, {"content", "<think>\nHm.\n</think> Süß"}});
    const Json variables{{"messages", messages}, {"eos_token", "</s>"}, {"add_generation_prompt", true}};
    const jinja::Template chatTemplate(input.bytes.substr(end));
    const auto rendering = chatTemplate.render(variables, {.marked = {{"/messages/1", 0}, {"/messages/2/content", 1}}});
    std::size_t at = 0;
    for (const auto& [bytes, number] : rendering.inputs) {
        require(at <= bytes.begin && bytes.begin < bytes.end, "the marks are empty or out of order");
        at = bytes.end;
    }
    require(at <= rendering.text.size(), "a mark is outside the text");
    require(chatTemplate.render(variables).text == rendering.text, "asking for marks changed the text");
}

void checkCorrectedRows(const CorrectedRows& rows) {
    const auto dataset = rows.dataset();
    const auto& names = dataset.labels.names;
    require(std::set(names.begin(), names.end()).size() == names.size(), "two labels have one name");
    for (const auto& row : dataset.train) {
        require(dataset.labels.multiLabel || names.empty() || row.labels.size() == 1, "a row has lost its label");
        require(row.labels.empty() || row.labels.back() < std::ssize(names), "a row's label is not among the labels");
    }
    const CorrectedRows again(rows.files(), parseCorrections(dataset.corrections, {}));
    require(again.unmatched().empty() && again.labels().names == names && again.size() == rows.size(),
            "a run's copy gives other labels or rows");
    for (std::size_t row = 0; row < rows.size(); ++row)
        require(again.answerOf(row) == rows.answerOf(row) && again.isDropped(row) == rows.isDropped(row),
                "a run's copy corrects a row differently");
    dropsOfDuplicates(rows);
}

// They are laid over rows with one label, with several and with a number, and have to suit one of these.
void readCorrectionsFile(const Input& input) {
    const auto corrections = readCorrections(input.asFile("data.csv.corrections.jsonl"));
    require(parseCorrections(correctionsText(corrections), {}) == corrections,
            "it does not read back as it was written");
    for (const auto& each : corrections) describe(each);
    Dataset single{.labels = {.names = {"bus", "ferry", "tram"}}};
    Dataset scored;
    for (const auto& [text, label] :
         {std::pair("late", 0), {"full", 0}, {"wet", 1}, {"slow", 2}, {"slow", 2}, {"Late", 2}}) {
        single.train.push_back({.text = text, .labels = {label}});
        scored.train.push_back({.text = text, .annotation = Annotation::of(label + 1.0)});
    }
    single.test = {single.train.front()};
    auto several = single;
    several.labels.multiLabel = true;
    int refusals = 0;
    for (const auto& dataset : {single, several, scored}) {
        std::optional<CorrectedRows> rows;
        try {
            rows.emplace(std::make_shared<const FileRows>(dataset), corrections);
        } catch (const InputError&) {
            if (++refusals == 3) throw;
        }
        if (rows) checkCorrectedRows(*rows);
    }
}

void readSweep(const Input& input) {
    Sweep sweep{.randomTrials = std::ssize(input.bytes) % 3};
    for (const auto& line : split(input.bytes, "\n")) sweep.axes.push_back(parseSweepAxis(line));
    trialsOf({}, sweep);
}

}

bool feedParser(const std::string& parser, const std::string& bytes, const fs::path& scratch) {
    static const std::map<std::string, void (*)(const Input&)> parsers{
        {"config", readConfig},
        {"csv", [](const Input& input) { readData(input, "data.csv"); }},
        {"tsv", [](const Input& input) { readData(input, "data.tsv"); }},
        {"jsonl", [](const Input& input) { readData(input, "data.jsonl"); }},
        {"json", [](const Input& input) { readData(input, "data.json"); }},
        {"fasttext", [](const Input& input) { readData(input, "data.txt"); }},
        {"conll", [](const Input& input) { readData(input, "data.conll"); }},
        {"xlsx", readSheetXml},
        {"spacy", readDocBinMessage},
        {"safetensors", [](const Input& input) { useTensors(readSafetensors(input.asFile("model.safetensors"))); }},
        {"pickle", [](const Input& input) { useTensors(readTorchFile(input.asFile("pytorch_model.bin"))); }},
        {"corrections", readCorrectionsFile},
        {"events", readEvents},
        {"records", readRecords},
        {"tokenizer", readTokenizer},
        {"template", readTemplate},
        {"erniekit", [](const Input& input) { readErnieKit(input.asFile("task.json")); }},
        {"sweep", readSweep}};
    const auto read = parsers.at(parser);
    try {
        read({bytes, scratch});
        return true;
    } catch (const InputError&) {
        return false;
    }
}

}
