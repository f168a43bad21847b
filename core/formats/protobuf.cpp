#include "core/formats/protobuf.h"

namespace trainyard {

void ProtobufMessage::addVarint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) m_bytes += static_cast<char>(value | 0x80U);
    m_bytes += static_cast<char>(value);
}

void ProtobufMessage::addTag(int field, WireType type) {
    addVarint(static_cast<std::uint64_t>(field) << 3U | static_cast<std::uint64_t>(type));
}

ProtobufMessage& ProtobufMessage::addInteger(int field, std::int64_t value) {
    addTag(field, WireType::Varint);
    addVarint(static_cast<std::uint64_t>(value));
    return *this;
}

ProtobufMessage& ProtobufMessage::addFloat(int field, float value) {
    addTag(field, WireType::Fixed32);
    m_bytes += bytesOfNumber(value);
    return *this;
}

ProtobufMessage& ProtobufMessage::addDouble(int field, double value) {
    addTag(field, WireType::Fixed64);
    m_bytes += bytesOfNumber(value);
    return *this;
}

ProtobufMessage& ProtobufMessage::announce(int field, std::size_t size) {
    addTag(field, WireType::Delimited);
    addVarint(size);
    return *this;
}

ProtobufMessage& ProtobufMessage::addBytes(int field, std::string_view bytes) {
    announce(field, bytes.size());
    m_bytes += bytes;
    return *this;
}

}
