#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trainyard {

// Writes a message in the wire format of Protocol Buffers, for ONNX and TensorBoard. A field goes by its number, and a
// repeated one is added several times. The library is not used, because a build without federation does not have it.
class ProtobufMessage {
public:
    ProtobufMessage& addInteger(int field, std::int64_t value);
    ProtobufMessage& addFloat(int field, float value);
    ProtobufMessage& addDouble(int field, double value);
    ProtobufMessage& addBytes(int field, std::string_view bytes);
    ProtobufMessage& addMessage(int field, const ProtobufMessage& message) { return addBytes(field, message.bytes()); }
    // Starts a field of bytes or a message, for a caller that writes so many bytes after this message's own.
    ProtobufMessage& announce(int field, std::size_t size);

    const std::string& bytes() const { return m_bytes; }

private:
    enum class WireType { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

    void addTag(int field, WireType type);
    void addVarint(std::uint64_t value);

    std::string m_bytes;
};

// A number's bytes, the least significant first, as on every processor that Trainyard is built for.
template <typename Number>
std::string bytesOfNumber(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

}
