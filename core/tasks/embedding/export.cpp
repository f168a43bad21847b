#include "core/tasks/embedding/export.h"

#include "core/tasks/snippets.h"

#include <format>

namespace trainyard {
namespace {

constexpr std::string_view wholeEmbedderLoading = R"(from sentence_transformers import SentenceTransformer

folder = "."
model = SentenceTransformer(folder)
)";

// sentence-transformers loads an adapter by itself only with some versions of peft.
constexpr std::string_view adaptedEmbedderLoading = R"(import shutil
import tempfile

from peft import PeftConfig, PeftModel
from sentence_transformers import SentenceTransformer
from transformers import AutoModel

folder = "."
adapter = PeftConfig.from_pretrained(folder)
base = AutoModel.from_pretrained(adapter.base_model_name_or_path, revision=adapter.revision, dtype="float32")
with tempfile.TemporaryDirectory() as merged:
    shutil.copytree(folder, merged, ignore=shutil.ignore_patterns("adapter_*"), dirs_exist_ok=True)
    PeftModel.from_pretrained(base, folder).merge_and_unload().save_pretrained(merged)
    model = SentenceTransformer(merged)
)";

constexpr std::string_view embeddingWithLibrary = R"(prompts = {"query": {query}, "document": {document}}


def predict(texts, role="document"):
    vectors = model.encode(texts, prompt=prompts[role]{cutting})
    return [{"embedding": vector} for vector in vectors.tolist()]
)";

constexpr std::string_view embeddingWithOnnx = R"(prompts = {"query": {query}, "document": {document}}


def predict(texts, role="document"):
    texts = [{input} for text in texts]
    inputs = dict(tokenizer(texts, {options}))
{unpooled}    (vectors,) = session.run(["embedding"], inputs)
    return [{"embedding": vector} for vector in vectors.tolist()]
)";

constexpr std::string_view embeddingExample = R"(

(query,) = predict(["How do I reset my password?"], "query")
(document,) = predict(["Open the settings, and choose a new password."], "document")
print(sum(a * b for a, b in zip(query["embedding"], document["embedding"])))
)";

class EmbeddingExport final : public TaskExport {
public:
    EmbeddingExport(const EmbeddingHead& head, const Tokenizer& tokenizer, EmbeddingUse use)
        : m_head(head), m_tokenizer(tokenizer), m_use(std::move(use)) {}

    std::string pipelineTag() const override { return "sentence-similarity"; }
    std::string purpose() const override {
        return std::format("turns a text into a vector of {} numbers, for search and similarity", m_use.size);
    }

    Json answerSchemas() const override {
        return {{"embedding", {{"type", "array"}, {"items", {{"type", "number"}}}}},
                {"similarity", {{"type", "number"}, {"description", "Of a pair, in place of a vector"}}}};
    }

    std::string snippet(const SnippetSetup& setup) const override {
        const std::map<std::string, std::string> values{
            {"query", pythonText(m_use.queryPrompt)},
            {"document", pythonText(m_use.documentPrompt)},
            {"cutting", cuttingOptions()},
            {"input", m_head.modules().lowercases ? "(prompts[role] + text).lower()" : "prompts[role] + text"},
            {"options", tokenizerOptions(setup, m_use.maxLength)},
            {"unpooled", promptLengthLine()}};
        const bool isOnnx = setup.format == ExportFormat::Onnx;
        const auto loading = setup.format == ExportFormat::Peft ? adaptedEmbedderLoading : wholeEmbedderLoading;
        return (isOnnx ? loadingLines(setup, "") : std::string(loading)) +
               filledIn(isOnnx ? embeddingWithOnnx : embeddingWithLibrary, values) + std::string(embeddingExample);
    }

    bool poolsWithoutPrompt() const override {
        return unpooled(m_use.queryPrompt) > 0 || unpooled(m_use.documentPrompt) > 0;
    }

    void addOnnxOutputs(OnnxGraph& graph, const OnnxValue& whole) const override {
        auto vectors = isCut() ? graph.slice(whole, 1, 0, m_use.size) : whole;
        if (isCut() && m_use.normalizesAgain) vectors = graph.unitLength(vectors);
        graph.addOutput({"embedding", OnnxType::Float, {"batch", m_use.size}, "Each text's vector"}, vectors);
    }

private:
    bool isCut() const { return m_use.size < m_head.vectorSize(); }
    std::int64_t unpooled(const std::string& prompt) const { return m_head.unpooledTokens(m_tokenizer, prompt); }

    std::string cuttingOptions() const {
        if (!isCut()) return "";
        return std::format(", truncate_dim={}{}", m_use.size,
                           m_use.normalizesAgain ? ", normalize_embeddings=True" : "");
    }

    std::string promptLengthLine() const {
        if (!poolsWithoutPrompt()) return "";
        return std::format("    inputs[\"prompt_length\"] = [{} if role == \"query\" else {}] * len(texts)\n",
                           unpooled(m_use.queryPrompt), unpooled(m_use.documentPrompt));
    }

    const EmbeddingHead& m_head;
    const Tokenizer& m_tokenizer;
    EmbeddingUse m_use;
};

}

std::shared_ptr<const TaskExport> makeEmbeddingExport(const EmbeddingHead& head, const Tokenizer& tokenizer,
                                                      EmbeddingUse use) {
    return std::make_shared<EmbeddingExport>(head, tokenizer, std::move(use));
}

}
