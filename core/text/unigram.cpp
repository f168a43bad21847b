#include "core/text/segmenter.h"

#include <openssl/evp.h>
#include <sentencepiece_processor.h>

#include <array>
#include <bit>
#include <stdexcept>

namespace trainyard {
namespace {

// libsentencepiece loads only its own protocol buffer, and installs no header to build one with.
// The field numbers below are those of sentencepiece_model.proto.
std::string varint(std::size_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
    return bytes + static_cast<char>(value);
}

std::string bytesField(unsigned number, const std::string& bytes) {
    return varint(number << 3U | 2U) + varint(bytes.size()) + bytes;
}

std::string pieceMessage(const UnigramPiece& piece, bool unknown) {
    enum Type : std::uint8_t { Normal = 1, Unknown = 2, Control = 3 };
    const auto score = std::bit_cast<std::array<char, 4>>(piece.score);
    const auto knownType = piece.special ? Control : Normal;
    return bytesField(1, piece.text) + varint(2U << 3U | 5U) + std::string(score.begin(), score.end()) +
           varint(3U << 3U) + varint(unknown ? Unknown : knownType);
}

std::string fromBase64(const std::string& text) {
    std::vector<unsigned char> bytes(text.size());
    const std::vector<unsigned char> input(text.begin(), text.end());
    const auto size = EVP_DecodeBlock(bytes.data(), input.data(), static_cast<int>(input.size()));
    const auto padding = std::ssize(text) - static_cast<std::ptrdiff_t>(text.find_last_not_of('=') + 1);
    if (size < padding) throw std::invalid_argument("the character map is not Base64");
    return {bytes.begin(), bytes.begin() + size - padding};
}

class SentencePiece final : public Segmenter {
public:
    // fairseq put <s>, <pad>, </s> and <unk> first, which moved the original file's other ids up by one.
    SentencePiece(const std::string& model, bool fairseqIds) : m_fairseqIds(fairseqIds) {
        if (const auto status = m_processor.LoadFromSerializedProto(model); !status.ok())
            throw std::invalid_argument(status.ToString());
    }

    int size() const { return m_processor.GetPieceSize(); }

    void append(std::string_view text, TokenIds& ids) const override {
        for (const int id : m_processor.EncodeAsIds({text.data(), text.size()})) {
            const int moved = id == m_processor.unk_id() ? 3 : id + 1;
            ids.push_back(m_fairseqIds ? moved : id);
        }
    }

private:
    sentencepiece::SentencePieceProcessor m_processor;
    bool m_fairseqIds;
};

}

std::unique_ptr<Segmenter> makeUnigram(const std::vector<UnigramPiece>& pieces, std::int32_t unknown,
                                       const std::string& base64CharacterMap) {
    std::string model;
    for (std::int32_t id = 0; id < std::ssize(pieces); ++id)
        model += bytesField(1, pieceMessage(pieces[id], id == unknown));
    model += bytesField(3, bytesField(2, fromBase64(base64CharacterMap)));
    return std::make_unique<SentencePiece>(model, false);
}

std::unique_ptr<Segmenter> loadSentencePiece(const std::string& model, Vocabulary& specialTokens) {
    auto segmenter = std::make_unique<SentencePiece>(model, true);
    specialTokens = {{"<s>", 0}, {"<pad>", 1}, {"</s>", 2}, {"<unk>", 3}, {"<mask>", segmenter->size() + 1}};
    return segmenter;
}

}
