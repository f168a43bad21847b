#include "core/text/sentencepiece_file.h"

#include "core/base/base64.h"

#include <sentencepiece_processor.h>

#include <cstdint>
#include <vector>

namespace trainyard {
namespace {

std::uint64_t takeVarint(std::string_view& bytes) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
        const auto byte = static_cast<unsigned char>(bytes.front());
        bytes.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) break;
    }
    return value;
}

// libsentencepiece installs no header for its protocol buffer, so the one field that it hides is read here.
std::string_view protobufField(std::string_view message, std::uint64_t number) {
    enum WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2 };
    while (!message.empty()) {
        const auto tag = takeVarint(message);
        const auto type = tag & 7U;
        if (type == Varint) {
            takeVarint(message);
            continue;
        }
        const std::uint64_t fixedSize = type == Fixed64 ? 8 : 4;
        const auto size = type == Bytes ? takeVarint(message) : fixedSize;
        const auto field = message.substr(0, size);
        if (type == Bytes && tag >> 3U == number) return field;
        message.remove_prefix(field.size());
    }
    return {};
}

}

SortedJson declarationOfSentencePiece(const std::string& file) {
    sentencepiece::SentencePieceProcessor processor;
    if (const auto status = processor.LoadFromSerializedProto(file); !status.ok())
        throw std::invalid_argument(status.ToString());

    // fairseq put these four in place of the file's first three, which moved the other ids up by one.
    auto pieces = SortedJson::array();
    for (const auto* special : {"<s>", "<pad>", "</s>", "<unk>"}) pieces.push_back({special, 0.0});
    for (int id = 3; id < processor.GetPieceSize(); ++id)
        pieces.push_back({processor.IdToPiece(id), processor.GetScore(id)});
    pieces.push_back({"<mask>", 0.0});

    // These are normalizer_spec and its precompiled_charsmap in sentencepiece_model.proto.
    const auto characterMap = protobufField(protobufField(file, 3), 2);
    SortedJson declared{{"normalizer", {{"type", "Precompiled"}, {"precompiled_charsmap", toBase64(characterMap)}}},
                        {"model", {{"type", "Unigram"}, {"unk_id", 3}}}};
    declared["model"]["vocab"] = std::move(pieces);
    return declared;
}

}
