#include "core/text/pipeline.h"
#include "core/text/tokenizer.h"

namespace trainyard {
namespace {

std::unique_ptr<TokenizerPipeline> pipelineOf(const SortedJson& model, const SortedJson& normalizer,
                                              const SortedJson& preTokenizer) {
    return std::make_unique<TokenizerPipeline>(
        SortedJson{{"model", model}, {"normalizer", normalizer}, {"pre_tokenizer", preTokenizer}});
}

// The released SentencePiece segmenter normalized in `append`, so its callers need not call `normalize`.
class NormalizingSegmenter final : public Segmenter {
public:
    explicit NormalizingSegmenter(std::shared_ptr<const Segmenter> inner) : m_inner(std::move(inner)) {}

    void append(std::string_view text, TokenIds& ids) const override { m_inner->append(m_inner->normalize(text), ids); }
    std::string decode(std::span<const std::int32_t> ids) const override { return m_inner->decode(ids); }

private:
    std::shared_ptr<const Segmenter> m_inner;
};

}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the released signature.
std::unique_ptr<Segmenter> makeWordPiece(Vocabulary vocabulary, std::int32_t unknown, const WordPieceOptions& options) {
    // The unknown id need not have a piece. No word can match one that holds a space.
    const auto pieces = piecesById(vocabulary);
    const std::string unknownPiece(pieces.contains(unknown) ? pieces.at(unknown) : " ");
    SortedJson model{{"type", "WordPiece"}, {"vocab", vocabulary}, {"unk_token", unknownPiece}};
    model["vocab"][unknownPiece] = unknown;
    return pipelineOf(model,
                      {{"type", "BertNormalizer"},
                       {"lowercase", options.lowerCase},
                       {"strip_accents", options.stripAccents},
                       {"handle_chinese_chars", options.splitChinese}},
                      {{"type", "BertPreTokenizer"}});
}

std::unique_ptr<Segmenter> makeBytePair(const Vocabulary& vocabulary, const Merges& merges, bool addPrefixSpace) {
    return pipelineOf({{"type", "BPE"}, {"vocab", vocabulary}, {"merges", merges}}, nullptr,
                      {{"type", "ByteLevel"}, {"add_prefix_space", addPrefixSpace}});
}

std::unique_ptr<Segmenter> makeUnigram(const std::vector<UnigramPiece>& pieces, std::int32_t unknown,
                                       const std::string& base64CharacterMap) {
    auto vocabulary = SortedJson::array();
    std::set<std::int32_t> special;
    for (const auto& piece : pieces) {
        if (piece.special) special.insert(static_cast<std::int32_t>(vocabulary.size()));
        vocabulary.push_back({piece.text, piece.score});
    }
    const SortedJson whitespace{{"type", "WhitespaceSplit"}};
    const SortedJson metaspace{{"type", "Metaspace"}, {"replacement", "\u2581"}};
    auto pipeline = pipelineOf({{"type", "Unigram"}, {"vocab", vocabulary}, {"unk_id", unknown}},
                               {{"type", "Precompiled"}, {"precompiled_charsmap", base64CharacterMap}},
                               {{"type", "Sequence"}, {"pretokenizers", SortedJson::array({whitespace, metaspace})}});
    pipeline->model().reserve(std::move(special));
    return std::make_unique<NormalizingSegmenter>(std::move(pipeline));
}

std::unique_ptr<Segmenter> loadSentencePiece(const std::string& model, Vocabulary& specialTokens) {
    const auto tokenizer = loadTokenizer({{"sentencepiece.bpe.model", model}});
    specialTokens.clear();
    for (const auto& token : tokenizer.addedTokens) specialTokens[token.text] = token.id;
    return std::make_unique<NormalizingSegmenter>(tokenizer.segmenter);
}

}
