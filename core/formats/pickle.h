#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <vector>

namespace trainyard {

// A value in a Python pickle, as a description only: a call is recorded, never made.
struct Pickled {
    enum class Kind { Other, Integer, Text, Global, Sequence, Dictionary, Call, Persistent };

    Kind kind = Kind::Other;
    std::int64_t integer = 0;
    std::string_view text;              // a Text, or the name of a Global or of what a Call calls
    std::vector<const Pickled*> items;  // of a Sequence; a Call's arguments; the parts of a Persistent id
    std::vector<std::pair<const Pickled*, const Pickled*>> entries;  // of a Dictionary, or of what a Call made
};

// Reads the opcodes that torch.save writes. Values live as long as the reader and its bytes.
class PickleReader {
public:
    explicit PickleReader(std::string_view bytes) : m_bytes(bytes) {}

    // Throws std::invalid_argument.
    const Pickled& next();
    // Raw bytes that follow a pickle.
    std::string_view take(std::uint64_t count);
    std::int64_t takeInteger(std::size_t bytes);

private:
    void apply(char opcode);
    Pickled& push(Pickled value);
    Pickled& top();
    Pickled& pop();
    std::vector<const Pickled*> popFrom(std::size_t start);
    std::vector<const Pickled*> popToMark();
    std::string_view takeLine();
    void addEntries(const std::vector<const Pickled*>& flat);

    std::string_view m_bytes;
    std::deque<Pickled> m_values;
    std::vector<Pickled*> m_stack;
    std::vector<std::size_t> m_marks;
    std::map<std::int64_t, Pickled*> m_memo;
};

}
