#include "core/predict/model_card.h"

#include "core/base/files.h"
#include "core/base/markdown.h"
#include "core/base/numbers.h"
#include "core/base/version.h"
#include "core/tasks/snippets.h"

#include <format>

namespace trainyard {
namespace {

class ModelCard {
public:
    ModelCard(const LoadedModel& model, const CardFacts& facts, const CardRequest& request)
        : m_model(model), m_request(request), m_format(request.setup.format), m_task(model.predictor().exportDetails()),
          m_facts(facts) {}

    std::string text() const {
        Strings parts{metadata(), introduction(), usage(),      inputsAndOutputs(), dataShape(),
                      scores(),   labels(),       confidence(), licence()};
        std::erase(parts, "");
        return join(parts, "\n");
    }

private:
    bool isEmbedder() const { return m_model.networkSpec().embedder.has_value(); }
    bool hasData() const {
        return m_model.info().step > 0 || !m_facts.of("train_rows").empty() || !m_facts.scores.empty();
    }
    bool isQuantized() const {
        return m_request.setup.isInt8 || (m_format == ExportFormat::Gguf && m_request.ggufPrecision != "f16");
    }
    bool isFromScratch() const { return m_facts.of("base") == scratchModelName; }
    std::string hubBase() const { return isFromScratch() ? "" : m_facts.of("base"); }
    std::string countIn(const std::string& key) const { return formatCount(parseInteger(m_facts.of(key)).value_or(0)); }

    std::string libraryName() const {
        if (m_format == ExportFormat::Transformers) return isEmbedder() ? "sentence-transformers" : "transformers";
        return m_format == ExportFormat::Peft ? "peft" : m_format == ExportFormat::Onnx ? "onnx" : "gguf";
    }

    // A JSON string is YAML too, but the plain form is what people and simple readers expect.
    static std::string yamlEntry(const std::string& key, const std::string& value) {
        const auto word = replaced(value, "/", "");
        return value.empty()
                   ? ""
                   : std::format("{}: {}\n", key,
                                 safeFileName(word) == word && !word.starts_with('#') ? value : pythonText(value));
    }

    std::string metadata() const {
        const auto licences = split(m_facts.of("licence"), ", ");
        return "---\n" + yamlEntry("base_model", m_request.baseIsFolder ? "" : hubBase()) +
               (licences.size() > 1 ? "license: " + jsonText(licences, -1)
                                    : yamlEntry("license", m_facts.of("licence"))) +
               yamlEntry("license_name", m_facts.of("licence_name")) +
               yamlEntry("license_link", m_facts.of("licence_link")) + yamlEntry("library_name", libraryName()) +
               yamlEntry("pipeline_tag", m_task ? m_task->pipelineTag() : "") + "tags: [trainyard]\n---\n";
    }

    std::string baseModel() const {
        if (const auto name = hubBase(); !name.empty())
            return std::format("[{}](https://huggingface.co/{})", markdownText(name), name);
        const auto folder = m_facts.of("base_folder");
        return folder.empty() ? "a base model that is not recorded" : "the model in the folder " + markdownText(folder);
    }

    std::string history() const {
        if (isFromScratch()) return "It was trained from random weights.";
        if (m_model.info().step > 0) return std::format("It was tuned from {}.", baseModel());
        if (!hasData() || m_model.model().spec.isDecoder() || isEmbedder())
            return std::format("It has the weights of {}.", baseModel());
        return std::format("It is {}, with a head that was fitted to the data.", baseModel());
    }

    std::string form() const {
        if (m_format == ExportFormat::Gguf) return std::format(" as GGUF, in {}.", m_request.ggufPrecision);
        if (m_format == ExportFormat::Onnx)
            return std::format(" as ONNX with operator set {}, in {}.", OnnxGraph::operatorSet,
                               m_request.setup.isInt8 ? "int8" : "float32");
        if (m_format == ExportFormat::Transformers) return ".";
        return m_request.baseIsFolder
                   ? " as a LoRA adapter. It fits only the model in the folder that adapter_config.json names, so "
                     "that folder has to go with it."
                   : " as a LoRA adapter, which needs that base model.";
    }

    std::string introduction() const {
        return std::format("# {}\n\nThis model {}. {} Trainyard {} exported it{}\n",
                           markdownText(resolvePath(m_request.target).filename().string()),
                           m_task ? m_task->purpose() : "does the task " + m_model.task(), history(), version(),
                           form());
    }

    std::string packages() const {
        if (m_format == ExportFormat::Onnx) return "onnxruntime transformers";
        return std::format("{}{}", isEmbedder() ? "sentence-transformers" : "torch transformers",
                           m_format == ExportFormat::Peft ? " peft" : "");
    }

    std::string usage() const {
        if (m_format == ExportFormat::Gguf)
            return "## Use\n\nIn this folder, with llama.cpp:\n\n" + markdownCode("sh", m_request.ggufCommand + "\n");
        Strings parts{"## Use\n"};
        if (const auto snippet = m_task ? m_task->snippet(m_request.setup) : ""; !snippet.empty())
            parts.push_back(std::format("Run this in the model's folder, after `pip install {}`.\n\n{}", packages(),
                                        markdownCode("python", snippet)));
        if (const auto limits = m_task ? m_task->snippetLimits(m_request.setup) : Strings(); !limits.empty())
            parts.push_back(join(limits, " ") + "\n");
        if (m_format != ExportFormat::Onnx)
            parts.emplace_back("With no Python, `trainyard --batch serve .` answers over HTTP, and "
                               "`trainyard --batch predict . --data FILE` answers a file's rows.\n");
        return join(parts, "\n");
    }

    std::string inputsAndOutputs() const {
        if (!m_request.graph) return "";
        std::vector<Strings> rows{{"", "Name", "Type", "Meaning"}};
        const auto list = [&](const char* kind, const std::vector<OnnxPort>& ports) {
            for (const auto& port : ports) rows.push_back({kind, "`" + port.name + "`", port.typeText(), port.meaning});
        };
        list("Input", m_request.graph->inputs());
        list("Output", m_request.graph->outputs());
        return std::format("## Inputs and outputs\n\n{}\nA row may have up to {} tokens.\n", markdownTable(rows),
                           formatCount(m_model.model().longestInput()));
    }

    std::string dataShape() const {
        if (!hasData()) return "";
        std::vector<Strings> rows{{"Training data", ""}};
        for (const auto& [key, title] : {std::pair{"train_rows", "Training rows"},
                                         {"valid_rows", "Validation rows"},
                                         {"test_rows", "Test rows"},
                                         {"folds", "Folds of cross-validation"},
                                         {"sites", "Federated sites"}})
            if (!m_facts.of(key).empty()) rows.push_back({title, countIn(key)});
        if (m_facts.of("train_rows").empty()) rows.insert(rows.begin() + 1, {"Training rows", "Not recorded"});
        if (!m_facts.of("most_label_rows").empty()) {
            const auto fewest = countIn("fewest_label_rows");
            const auto most = countIn("most_label_rows");
            rows.push_back({"Training rows of a label", fewest == most ? most : fewest + " to " + most});
        }
        if (!m_facts.of("most_tokens").empty())
            rows.push_back(
                {"Tokens in a training row, as the model read it",
                 std::format("{} on average, and at most {}", countIn("mean_tokens"), countIn("most_tokens"))});
        if (const auto& header = m_model.info().trainingHeader; !header.empty())
            rows.push_back({"Columns of the file", markdownText(listOf(header, 20))});
        return "## Data\n\n" + markdownTable(rows);
    }

    std::string scoreTable() const {
        const auto has = [&](const std::string& prefix) {
            return std::ranges::any_of(m_facts.scores,
                                       [&](const auto& each) { return each.first.starts_with(prefix); });
        };
        std::vector<Strings> rows{{"Metric"}};
        Strings prefixes;
        for (const auto& [prefix, title] :
             {std::pair{"valid_", m_facts.of("folds").empty() ? "Validation" : "Cross-validation"},
              {"test_", "Test"}}) {
            if (!has(prefix)) continue;
            prefixes.emplace_back(prefix);
            rows.front().emplace_back(title);
        }
        Results metrics;
        for (const auto& [name, value] : m_facts.scores)
            if (!std::isnan(value)) mergeResults(metrics, {{name.substr(name.find('_') + 1), value}});
        for (const auto& metric : namesOf(metrics)) {
            auto& row = rows.emplace_back(Strings{markdownText(metric)});
            for (const auto& prefix : prefixes)
                row.push_back(formatMetric(valueOf(m_facts.scores, prefix + metric).value_or(NAN)));
        }
        return markdownTable(rows, 1);
    }

    Strings remarksOnScores() const {
        Strings remarks;
        if (const auto keys = m_facts.of("changed_keys"); !keys.empty())
            remarks.push_back(std::format("These were measured before a change to {}.", markdownText(keys)));
        if (isQuantized()) remarks.emplace_back("They are those of the weights before quantizing.");
        if (m_task && m_format != ExportFormat::Gguf && !m_task->snippetLimits(m_request.setup).empty())
            remarks.emplace_back("All scores here are Trainyard's. Where the snippet does less, it may score lower.");
        return remarks;
    }

    std::string scores() const {
        Strings parts{"## Scores\n",
                      m_facts.scores.empty() ? "No scores were recorded for these weights.\n" : scoreTable()};
        if (const auto remarks = remarksOnScores(); !m_facts.scores.empty() && !remarks.empty())
            parts.push_back(join(remarks, " ") + "\n");
        if (const auto& score = m_request.quantized)
            parts.push_back(std::format(
                "{}{}\n", markdownText(score->text()),
                score->split == "train" ? " The model has seen those rows, so only the difference counts." : ""));
        else if (isQuantized())
            parts.emplace_back("What quantizing changed was not measured.\n");
        return join(parts, "\n");
    }

    std::string labels() const {
        const auto& set = m_model.labels();
        if (set.names.empty()) return "";
        Strings names;
        for (const auto& name : set.names) names.push_back(markdownText(name));
        if (m_task && m_task->scoresEachToken())
            return std::format("## Types of entities\n\nThey are {}.\n", join(names, ", "));

        const auto own = m_model.thresholds();
        std::vector<Strings> rows{{"Label", "Number"}};
        if (set.multiLabel) rows.front().emplace_back("Threshold");
        for (std::size_t label = 0; label < names.size(); ++label) {
            auto& row = rows.emplace_back(Strings{names[label], std::to_string(label)});
            if (set.multiLabel)
                row.push_back(std::format("{:.6g}", own.empty() ? m_model.threshold() : own.at(label).second));
        }
        const auto rule =
            set.multiLabel ? std::string("A text gets each label whose probability is above its threshold.")
            : names.size() == 2
                ? std::format("A text gets {} if its probability is above the threshold of {:.6g}, and else {}.",
                              names[1], m_model.threshold(), names[0])
                : std::string("A text gets the likeliest label, so there is no threshold.");
        return std::format("## Labels\n\n{}\n\n{}", rule, markdownTable(rows, 1));
    }

    std::string confidence() const {
        const auto least = m_request.setup.leastConfidence;
        if (!least) return "";
        return std::format("## Unsure answers\n\nThe least confidence is {}. An answer below it is still given, but is "
                           "marked as `unsure`, so that a person can check it. The scores count all answers.\n",
                           *least);
    }

    std::string termsOfBase() const {
        if (isFromScratch()) return "There is no base model, and so no licence of one.";
        const auto name = m_facts.of(m_facts.of("licence_name").empty() ? "licence" : "licence_name");
        if (name.empty() || name == "other")
            return std::format("The base model's licence is not known. Before you hand this on, look up that of {}.",
                               baseModel());
        return std::format("The base model's licence is {}, and applies to this model too.", markdownText(name));
    }

    std::string licence() const {
        return std::format("## Licence\n\n{} The training data may have terms of its own.\n", termsOfBase());
    }

    const LoadedModel& m_model;
    const CardRequest& m_request;
    ExportFormat m_format;
    std::shared_ptr<const TaskExport> m_task;
    const CardFacts& m_facts;
};

}

std::string modelCard(const LoadedModel& model, const CardFacts& facts, const CardRequest& request) {
    return ModelCard(model, facts, request).text();
}

}
