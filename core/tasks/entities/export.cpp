#include "core/tasks/entities/export.h"

#include "core/tasks/entities/tags.h"
#include "core/tasks/entities/words.h"
#include "core/tasks/snippets.h"

#include <format>

namespace trainyard {
namespace {

constexpr std::string_view entityFinding = R"(tags = [{tags}]
{marking}

def words_of(text, encoding):
    """Each word's start and end, and the token that carries its tag."""
    words, last = [], None
    for token, (word, (start, end)) in enumerate(zip(encoding.word_ids, encoding.offsets)):
        start = end - len(text[start:end].lstrip())
        if word is None or start == end:
            continue
        if word != last:
            words.append([start, end, encoding.word_to_tokens(word)[0]])
{punctuation}        words[-1][1], last = end, word
    return words


def entities_of(text, encoding, probabilities):
    found, last = [], ("O", "")
    for start, end, token in words_of(text, encoding):
        score = max(probabilities[token])
        place, label = tags[probabilities[token].index(score)]
        if last in (("B", label), ("I", label)) and place in "IE":
            found[-1][1] = end
            found[-1][3].append(score)
        elif place != "O":
            found.append([start, end, label, [score]])
        last = (place, label)
    return [
        {"start": start, "end": end, "text": text[start:end], "label": label, "score": sum(scores) / len(scores)}
        for start, end, label, scores in found
    ]


def answer_for(text, encoding, probabilities):
    answer = {"entities": entities_of(text, encoding, probabilities)}
{answering}

def predict(texts):
    inputs = tokenizer(texts, {options})
    {probabilities}
    return [answer_for(*each) for each in zip(texts, inputs.encodings, probabilities.tolist())]


print(predict(["Ada Lovelace was born in London."]))
)";

constexpr std::string_view punctuationSplitting =
    R"(        elif start >= words[-1][1] and not text[start - 1 : start + 1].isalnum():
            words.append([start, end, token])  # this tokenizer keeps punctuation with its word
)";

constexpr std::string_view answeringWithConfidence =
    R"(    scores = [max(probabilities[token]) for start, end, token in words_of(text, encoding)]
    return with_confidence(answer, min(scores, default=1.0))
)";

char letterOfPlace(Tag::Place place) {
    switch (place) {
    case Tag::Place::Begin: return 'B';
    case Tag::Place::Inside: return 'I';
    case Tag::Place::End: return 'E';
    case Tag::Place::Single: return 'S';
    case Tag::Place::Outside: break;
    }
    return 'O';
}

class EntityExport final : public TaskExport {
public:
    EntityExport(Strings tags, bool splitsOnlyAtSpaces, std::int64_t maxLength)
        : m_tags(std::move(tags)), m_splitsOnlyAtSpaces(splitsOnlyAtSpaces), m_maxLength(maxLength) {}

    std::string pipelineTag() const override { return "token-classification"; }
    std::string purpose() const override {
        return std::format("finds {} of entities in a text", countOf(typesOfTags(m_tags).size(), "type"));
    }

    Json answerSchemas() const override {
        const Json place{{"type", "integer"}, {"description", "In characters, from 0"}};
        const Json keys{{"start", place},
                        {"end", place},
                        {"text", {{"type", "string"}}},
                        {"label", {{"type", "string"}, {"enum", typesOfTags(m_tags)}}},
                        {"score", {{"type", "number"}}}};
        return {{"entities", {{"type", "array"}, {"items", {{"type", "object"}, {"properties", keys}}}}}};
    }

    std::string snippet(const SnippetSetup& setup) const override {
        Strings tags;
        for (const auto& name : m_tags) {
            const auto tag = parseTag(name);
            tags.push_back(std::format("(\"{}\", {})", letterOfPlace(tag.place), pythonText(tag.type)));
        }
        const auto* probabilities = setup.format == ExportFormat::Onnx
                                        ? R"((probabilities,) = session.run(["probabilities"], dict(inputs)))"
                                        : "probabilities = model(**inputs).logits.softmax(-1)";
        return loadingLines(setup, "ForTokenClassification") +
               filledIn(entityFinding, {{"tags", join(tags, ", ")},
                                        {"punctuation", std::string(m_splitsOnlyAtSpaces ? punctuationSplitting : "")},
                                        {"options", tokenizerOptions(setup, m_maxLength)},
                                        {"marking", confidenceLines(setup)},
                                        {"answering", std::string(setup.leastConfidence ? answeringWithConfidence
                                                                                        : "    return answer\n")},
                                        {"probabilities", probabilities}});
    }

    Strings snippetLimits(const SnippetSetup& /*setup*/) const override {
        Strings limits{
            std::format("The snippet reads a text's first {} tokens. Trainyard reads a longer text whole, in windows.",
                        m_maxLength)};
        if (m_splitsOnlyAtSpaces)
            limits.emplace_back(
                "The snippet ends words at spaces and punctuation. Trainyard also ends them between the "
                "tokens of scripts without spaces, such as Chinese and Thai.");
        return limits;
    }

    bool scoresEachToken() const override { return true; }

    void addOnnxOutputs(OnnxGraph& graph, const OnnxValue& logits) const override {
        const auto count = std::ssize(m_tags);
        graph.addOutput({"logits", OnnxType::Float, {"batch", "length", count}, "Each token's score for each tag"},
                        logits);
        graph.addOutput({"probabilities",
                         OnnxType::Float,
                         {"batch", "length", count},
                         "The same as probabilities. A word has the tag of its first token"},
                        graph.node("Softmax", {logits}));
    }

private:
    Strings m_tags;
    bool m_splitsOnlyAtSpaces;
    std::int64_t m_maxLength;
};

}

std::shared_ptr<const TaskExport> makeEntityExport(const Strings& tags, const Tokenizer& tokenizer,
                                                   std::int64_t maxLength) {
    return std::make_shared<EntityExport>(tags, WordSplitter(tokenizer).tokenizerSplitsOnlyAtSpaces(), maxLength);
}

}
