#include "core/formats/gguf_blocks.h"

#include "core/formats/gguf_scales.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace trainyard {
namespace {

static_assert(std::endian::native == std::endian::little, "the blocks are written as they lie in memory");

using Values = std::span<const float>;

// The nearest float16, with a tie going to the even one.
class Float16 {
public:
    Float16() = default;
    explicit Float16(float value) {
        const float size = std::fabs(value);
        const auto bits = std::bit_cast<std::uint32_t>(size);
        // Floats from 0.5 to 1 are as far apart as float16's subnormal numbers, so the addition rounds to those.
        const auto rounded = size < 0x1p-14F
                                 ? std::bit_cast<std::uint32_t>(size + 0.5F) - std::bit_cast<std::uint32_t>(0.5F)
                                 : (bits - exponentShift + 0xfffU + ((bits >> 13U) & 1U)) >> 13U;
        m_bits = static_cast<std::uint16_t>(rounded | (std::signbit(value) ? 0x8000U : 0U));
    }

    float value() const {
        const std::uint32_t bits = m_bits & 0x7fffU;
        const float size =
            bits < 0x400U ? static_cast<float>(bits) * 0x1p-24F : std::bit_cast<float>((bits << 13U) + exponentShift);
        return bits == m_bits ? size : -size;
    }

private:
    static constexpr std::uint32_t exponentShift = (127U - 15U) << 23U;

    std::uint16_t m_bits = 0;
};

struct SingleBlock {
    static constexpr std::size_t length = 1;
    float value;

    explicit SingleBlock(Values values) : value(values.front()) {}
    float at(std::size_t /*index*/) const { return value; }
};

struct HalfBlock {
    static constexpr std::size_t length = 1;
    Float16 value;

    explicit HalfBlock(Values values) : value(values.front()) {}
    float at(std::size_t /*index*/) const { return value.value(); }
};

// Q8_0: step * level.
struct EightBitBlock {
    static constexpr std::size_t length = 32;
    Float16 step;
    std::array<std::int8_t, length> levels{};

    explicit EightBitBlock(Values values) : step(std::fabs(largestInSize(values)) / 127) {
        const LevelGrid grid{.step = step.value(), .lowest = -127, .highest = 127};
        for (std::size_t i = 0; i < length; ++i) levels[i] = static_cast<std::int8_t>(grid.nearestLevel(values[i]));
    }

    float at(std::size_t index) const { return step.value() * static_cast<float>(levels[index]); }
};

// Q5_0: step * (level - 16).
struct FiveBitBlock {
    static constexpr std::size_t length = 32;
    Float16 step;
    std::array<std::uint8_t, 4> fifthBits{};
    std::array<std::uint8_t, 16> nibbles{};  // the first 16 values in the low ones

    explicit FiveBitBlock(Values values) {
        auto grid = fitCentredGrid(values, 16);
        step = Float16(grid.step);
        grid.step = step.value();
        for (std::size_t i = 0; i < length; ++i) {
            const int level = grid.nearestLevel(values[i]) + 16;
            nibbles[i % 16] |= (level & 15) << (i / 16 * 4);
            fifthBits[i / 8] |= (level >> 4) << (i % 8);
        }
    }

    float at(std::size_t index) const {
        const int level = (nibbles[index % 16] >> (index / 16 * 4) & 15) | (fifthBits[index / 8] >> (index % 8) & 1)
                                                                               << 4;
        return step.value() * static_cast<float>(level - 16);
    }
};

// Q6_K: unit * the step of its group of 16 * (level - 32). Each half of the block has its own nibbles and top bits.
struct SixBitBlock {
    static constexpr std::size_t length = 256;
    static constexpr std::size_t groupLength = 16;
    std::array<std::uint8_t, 128> nibbles{};
    std::array<std::uint8_t, 64> topBits{};
    std::array<std::int8_t, length / groupLength> steps{};
    Float16 unit;

    explicit SixBitBlock(Values values) {
        std::array<float, length / groupLength> fitted{};
        for (std::size_t group = 0; group < fitted.size(); ++group)
            fitted[group] = fitCentredGrid(values.subspan(group * groupLength, groupLength), 32).step;
        unit = Float16(largestInSize(fitted) / -128);
        const LevelGrid stepGrid{.step = unit.value(), .lowest = -128, .highest = 127};
        for (std::size_t group = 0; group < fitted.size(); ++group) {
            const int step = stepGrid.nearestLevel(fitted[group]);
            steps[group] = static_cast<std::int8_t>(step);
            const LevelGrid grid{.step = unit.value() * static_cast<float>(step), .lowest = -32, .highest = 31};
            for (auto i = group * groupLength; i < (group + 1) * groupLength; ++i)
                store(i, grid.nearestLevel(values[i]) + 32);
        }
    }

    void store(std::size_t index, int level) {
        const auto half = index / 128;
        const auto place = index % 128;
        nibbles[half * 64 + place % 64] |= (level & 15) << (place / 64 * 4);
        topBits[half * 32 + place % 32] |= (level >> 4) << (place / 32 * 2);
    }

    float at(std::size_t index) const {
        const auto half = index / 128;
        const auto place = index % 128;
        const int level = (nibbles[half * 64 + place % 64] >> (place / 64 * 4) & 15) |
                          (topBits[half * 32 + place % 32] >> (place / 32 * 2) & 3) << 4;
        return unit.value() * static_cast<float>(steps[index / groupLength] * (level - 32));
    }
};

// Q4_K: stepUnit * step * level - offsetUnit * offset, with a step and an offset of 6 bits for each group of 32.
struct FourBitBlock {
    static constexpr std::size_t length = 256;
    static constexpr std::size_t groupLength = 32;
    static constexpr int mostUnits = 63;
    Float16 stepUnit;
    Float16 offsetUnit;
    std::array<std::uint8_t, 12> stepsAndOffsets{};
    std::array<std::uint8_t, 128> nibbles{};  // an even group in the low ones of 32 bytes, and the next in the high

    struct Units {
        int step = 0;
        int offset = 0;
    };

    explicit FourBitBlock(Values values) {
        std::array<LevelGrid, length / groupLength> fitted;
        for (std::size_t group = 0; group < fitted.size(); ++group)
            fitted[group] = fitOffsetGrid(values.subspan(group * groupLength, groupLength), 15);
        stepUnit = Float16(std::ranges::max(fitted, {}, &LevelGrid::step).step / mostUnits);
        offsetUnit = Float16(std::ranges::max(fitted, {}, &LevelGrid::offset).offset / mostUnits);
        for (std::size_t group = 0; group < fitted.size(); ++group) {
            const auto members = values.subspan(group * groupLength, groupLength);
            const auto units = bestUnits(fitted[group], members);
            store(group, units);
            const auto grid = gridOf(units);
            for (std::size_t i = 0; i < groupLength; ++i)
                nibbles[group / 2 * groupLength + i] |= grid.nearestLevel(members[i]) << (group % 2 * 4);
        }
    }

    LevelGrid gridOf(Units units) const {
        return {.step = stepUnit.value() * static_cast<float>(units.step),
                .offset = offsetUnit.value() * static_cast<float>(units.offset),
                .highest = 15};
    }

    // The errors of the step and of the offset can cancel, so each is tried rounded both down and up.
    Units bestUnits(const LevelGrid& fitted, Values members) const {
        const auto roundedDown = [](float size, float unit) {
            return unit > 0 ? static_cast<int>(std::min<float>(size / unit, mostUnits - 1)) : 0;
        };
        const Units low{roundedDown(fitted.step, stepUnit.value()), roundedDown(fitted.offset, offsetUnit.value())};
        Units best;
        float least = std::numeric_limits<float>::infinity();
        for (int corner = 0; corner < 4; ++corner) {
            const Units units{low.step + corner % 2, low.offset + corner / 2};
            if (const float error = gridOf(units).squaredError(members); error < least) {
                least = error;
                best = units;
            }
        }
        return best;
    }

    // The first four groups have the low 6 bits of a byte each. The others have a nibble and those bytes' top bits.
    void store(std::size_t group, Units units) {
        if (group < 4) {
            stepsAndOffsets[group] |= units.step;
            stepsAndOffsets[group + 4] |= units.offset;
            return;
        }
        stepsAndOffsets[group + 4] |= (units.step & 15) | (units.offset & 15) << 4;
        stepsAndOffsets[group - 4] |= (units.step >> 4) << 6;
        stepsAndOffsets[group] |= (units.offset >> 4) << 6;
    }

    Units unitsOf(std::size_t group) const {
        if (group < 4) return {stepsAndOffsets[group] & 63, stepsAndOffsets[group + 4] & 63};
        const int both = stepsAndOffsets[group + 4];
        return {(both & 15) | (stepsAndOffsets[group - 4] >> 6) << 4, both >> 4 | (stepsAndOffsets[group] >> 6) << 4};
    }

    float at(std::size_t index) const {
        const auto group = index / groupLength;
        const auto grid = gridOf(unitsOf(group));
        const int level = nibbles[group / 2 * groupLength + index % groupLength] >> (group % 2 * 4) & 15;
        return grid.step * static_cast<float>(level) - grid.offset;
    }
};

struct BlockLayout {
    std::int64_t length;
    std::int64_t bytes;
    std::string (*encode)(Values);
    std::vector<float> (*decode)(std::string_view);
};

template <typename Block>
std::string encodeAs(Values values) {
    std::string bytes(values.size() / Block::length * sizeof(Block), '\0');
    auto end = bytes.begin();
    for (std::size_t start = 0; start + Block::length <= values.size(); start += Block::length) {
        const Block block(values.subspan(start, Block::length));
        end = std::ranges::copy(std::bit_cast<std::array<char, sizeof(Block)>>(block), end).out;
    }
    return bytes;
}

template <typename Block>
std::vector<float> decodeAs(std::string_view bytes) {
    std::vector<float> values;
    values.reserve(bytes.size() / sizeof(Block) * Block::length);
    for (std::array<char, sizeof(Block)> stored{}; bytes.size() >= sizeof(Block); bytes.remove_prefix(sizeof(Block))) {
        bytes.copy(stored.data(), stored.size());
        const auto block = std::bit_cast<Block>(stored);
        for (std::size_t i = 0; i < Block::length; ++i) values.push_back(block.at(i));
    }
    return values;
}

template <typename Block>
constexpr BlockLayout layoutOfBlock{Block::length, sizeof(Block), encodeAs<Block>, decodeAs<Block>};

BlockLayout layoutOfType(GgufType type) {
    switch (type) {
    case GgufType::F16: return layoutOfBlock<HalfBlock>;
    case GgufType::Q5_0: return layoutOfBlock<FiveBitBlock>;
    case GgufType::Q8_0: return layoutOfBlock<EightBitBlock>;
    case GgufType::Q4_K: return layoutOfBlock<FourBitBlock>;
    case GgufType::Q6_K: return layoutOfBlock<SixBitBlock>;
    case GgufType::F32: break;
    }
    return layoutOfBlock<SingleBlock>;
}

}

std::int64_t blockLength(GgufType type) { return layoutOfType(type).length; }

std::int64_t encodedSize(GgufType type, std::int64_t values) {
    return values / blockLength(type) * layoutOfType(type).bytes;
}

std::string encodeBlocks(GgufType type, std::span<const float> values) {
    if (std::ssize(values) % blockLength(type) != 0) throw std::invalid_argument("the values end inside a block");
    return layoutOfType(type).encode(values);
}

std::vector<float> decodeBlocks(GgufType type, std::string_view bytes) { return layoutOfType(type).decode(bytes); }

}
