#include "core/text/subword_model.h"

#include <algorithm>
#include <format>

namespace trainyard {

PieceTable::PieceTable(std::vector<std::pair<std::string, std::int32_t>> pieces)
    : m_pieces(std::move(pieces)), m_trie(m_pieces) {
    const auto idOfEntry = &std::pair<std::string, std::int32_t>::second;
    if (!std::ranges::is_sorted(m_pieces, {}, idOfEntry)) std::ranges::sort(m_pieces, {}, idOfEntry);
}

PieceTable PieceTable::fromJson(const SortedJson& vocabulary) {
    std::vector<std::pair<std::string, std::int32_t>> pieces;
    for (const auto& [piece, id] : vocabulary.get_ref<const SortedJson::object_t&>())
        pieces.emplace_back(piece, tokenIdOf(id));
    return PieceTable(std::move(pieces));
}

std::int32_t PieceTable::requiredId(const std::string& piece) const {
    const auto id = idOf(piece);
    if (id == none) throw std::invalid_argument("the vocabulary lacks " + piece);
    return id;
}

std::string_view PieceTable::pieceOf(std::int32_t id) const {
    const auto found = std::ranges::lower_bound(m_pieces, id, {}, &std::pair<std::string, std::int32_t>::second);
    return found != m_pieces.end() && found->second == id ? found->first : std::string_view();
}

bool PieceTable::appendBytePieces(std::string_view bytes, ByteRange range, std::vector<Subword>& subwords) const {
    const auto before = subwords.size();
    for (const unsigned char byte : bytes) {
        const auto id = idOf(std::format("<0x{:02X}>", byte));
        if (id == none) {
            subwords.resize(before);
            return false;
        }
        subwords.push_back({.id = id, .range = range});
    }
    return true;
}

std::string subwordModelType(const SortedJson& model) {
    if (model.contains("type")) return model.at("type").get<std::string>();
    if (model.contains("merges")) return "BPE";
    if (model.contains("unk_id")) return "Unigram";
    return model.contains("continuing_subword_prefix") ? "WordPiece" : "";
}

std::unique_ptr<SubwordModel> makeSubwordModel(const SortedJson& model) {
    const DeclaredStep step("model", model, subwordModelType(model));
    if (step.type() == "WordPiece") return makeWordPieceModel(step);
    if (step.type() == "BPE") return makeBytePairModel(step);
    if (step.type() == "Unigram") return makeUnigramModel(step);
    throw step.unsupported();
}

}
