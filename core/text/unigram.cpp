#include "core/text/subword_model.h"

#include <algorithm>

namespace trainyard {
namespace {

PieceTable unigramPieces(const SortedJson& vocabulary) {
    std::vector<std::pair<std::string, std::int32_t>> pieces;
    pieces.reserve(vocabulary.size());
    for (const auto& entry : vocabulary)
        pieces.emplace_back(entry.at(0).get<std::string>(), static_cast<std::int32_t>(pieces.size()));
    return PieceTable(std::move(pieces));
}

// Takes the pieces whose scores have the highest sum. Of equal sums the first is kept, as in transformers.
class UnigramModel final : public SubwordModel {
public:
    explicit UnigramModel(const DeclaredStep& step)
        : SubwordModel(unigramPieces(step.required("vocab"))), m_unknown(tokenIdOf(step.required("unk_id"))),
          m_byteFallback(step.get("byte_fallback", false)) {
        for (const auto& entry : step.required("vocab")) m_scores.push_back(entry.at(1).get<double>());
        if (m_unknown >= std::ssize(m_scores)) throw std::invalid_argument("its unk_id is not in the vocabulary");
        m_unknownScore = std::ranges::min(m_scores) - 10;
    }

    void split(std::string_view word, std::vector<Subword>& subwords) const override {
        const auto best = bestPaths(word);
        for (auto to = word.size(); to > 0; to = best[to].from) {
            if (best[to].id != m_unknown || subwords.empty() || subwords.back().id != m_unknown)
                subwords.push_back({.id = best[to].id, .range = {to, to}});
            subwords.back().range.begin = best[to].from;
        }
        std::ranges::reverse(subwords);
        if (m_byteFallback) spellUnknown(word, subwords);
    }

    std::string_view textOf(std::int32_t id) const override {
        return id != m_unknown && isReserved(id) ? "" : pieces().pieceOf(id);
    }

private:
    struct Path {
        double score = 0;
        std::size_t from = 0;
        std::int32_t id = PieceTable::none;
    };

    // The last piece of the best path to each byte.
    std::vector<Path> bestPaths(std::string_view word) const {
        std::vector<Path> best(word.size() + 1);
        forEachCodePoint(word, [&](char32_t, ByteRange first) {
            const auto from = first.begin;
            const auto offer = [&](std::int32_t id, std::size_t to, double score) {
                score += best[from].score;
                if (best[to].id == PieceTable::none || score > best[to].score)
                    best[to] = {.score = score, .from = from, .id = id};
            };
            bool known = false;
            pieces().trie().forEachPrefix(PieceTrie::root, word.substr(from), [&](std::int32_t id, std::size_t length) {
                if (isReserved(id)) return;
                known = known || length == first.size();
                offer(id, from + length, m_scores[id]);
            });
            if (!known) offer(m_unknown, first.end, m_unknownScore);
        });
        return best;
    }

    void spellUnknown(std::string_view word, std::vector<Subword>& subwords) const {
        std::vector<Subword> spelt;
        for (const auto& [id, range] : subwords)
            if (id != m_unknown || !pieces().appendBytePieces(word.substr(range.begin, range.size()), range, spelt))
                spelt.push_back({.id = id, .range = range});
        subwords = std::move(spelt);
    }

    std::int32_t m_unknown;
    bool m_byteFallback;
    std::vector<double> m_scores;
    double m_unknownScore = 0;
};

}

std::unique_ptr<SubwordModel> makeUnigramModel(const DeclaredStep& step) {
    step.allowOnly({"vocab", "unk_id", "byte_fallback"});
    return std::make_unique<UnigramModel>(step);
}

}
