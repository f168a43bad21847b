#include "core/formats/pickle.h"

#include <cstring>
#include <format>
#include <stdexcept>

namespace trainyard {
namespace {

using Kind = Pickled::Kind;

constexpr std::size_t mostValues = 2'000'000;
constexpr std::size_t mostArguments = 16;

void require(bool condition, const char* fault) {
    if (!condition) throw std::invalid_argument(fault);
}

}

std::string_view PickleReader::take(std::uint64_t count) {
    require(count <= m_bytes.size(), "it is cut short");
    const auto taken = m_bytes.substr(0, count);
    m_bytes.remove_prefix(count);
    return taken;
}

std::int64_t PickleReader::takeInteger(std::size_t bytes) {
    std::int64_t value = 0;
    std::memcpy(&value, take(bytes).data(), std::min(bytes, sizeof value));
    return value;
}

std::string_view PickleReader::takeLine() {
    const auto line = take(m_bytes.find('\n'));
    take(1);
    return line;
}

Pickled& PickleReader::push(Pickled value) {
    require(m_values.size() < mostValues, "it holds far more than a model's tensors");
    return *m_stack.emplace_back(&m_values.emplace_back(std::move(value)));
}

Pickled& PickleReader::top() {
    require(!m_stack.empty(), "its pickle is malformed");
    return *m_stack.back();
}

Pickled& PickleReader::pop() {
    auto& value = top();
    m_stack.pop_back();
    return value;
}

std::vector<const Pickled*> PickleReader::popFrom(std::size_t start) {
    require(start <= m_stack.size(), "its pickle is malformed");
    std::vector<const Pickled*> items(m_stack.begin() + static_cast<std::ptrdiff_t>(start), m_stack.end());
    m_stack.resize(start);
    return items;
}

std::vector<const Pickled*> PickleReader::popToMark() {
    require(!m_marks.empty(), "its pickle is malformed");
    const auto start = m_marks.back();
    m_marks.pop_back();
    return popFrom(start);
}

void PickleReader::addEntries(const std::vector<const Pickled*>& flat) {
    for (std::size_t i = 0; i + 1 < flat.size(); i += 2) top().entries.emplace_back(flat[i], flat[i + 1]);
}

const Pickled& PickleReader::next() {
    m_memo.clear();
    for (char opcode = take(1)[0]; opcode != '.'; opcode = take(1)[0]) apply(opcode);
    return pop();
}

// The opcodes are those of Python's pickletools, up to protocol 4.
void PickleReader::apply(char opcode) {
    const auto integer = [&](std::int64_t value) { push({.kind = Kind::Integer, .integer = value}); };
    const auto text = [&](std::size_t lengthBytes) {
        push({.kind = Kind::Text, .text = take(takeInteger(lengthBytes))});
    };
    const auto tuple = [&](std::vector<const Pickled*> items) {
        push({.kind = Kind::Sequence, .items = std::move(items)});
    };
    const auto append = [&](const std::vector<const Pickled*>& items) {
        top().items.insert(top().items.end(), items.begin(), items.end());
    };
    const auto arguments = [&] {
        require(top().items.size() <= mostArguments, "its pickle is malformed");
        return pop().items;
    };
    const auto recall = [&](std::int64_t key) {
        require(m_memo.contains(key), "its pickle is malformed");
        m_stack.push_back(m_memo.at(key));
    };
    switch (opcode) {
    case '\x80': take(1); break;  // PROTO
    case '\x95': take(8); break;  // FRAME
    case '(': m_marks.push_back(m_stack.size()); break;
    case 'N':
    case '\x88':
    case '\x89': push({}); break;              // None, True, False
    case 'G': push({.text = take(8)}); break;  // a float
    case 'K': integer(takeInteger(1)); break;
    case 'M': integer(takeInteger(2)); break;
    case 'J': integer(static_cast<std::int32_t>(takeInteger(4))); break;
    case '\x8a': integer(takeInteger(takeInteger(1))); break;
    case 'U':
    case '\x8c': text(1); break;
    case 'T':
    case 'X': text(4); break;
    case 'c':  // GLOBAL: a module, then a name
        takeLine();
        push({.kind = Kind::Global, .text = takeLine()});
        break;
    case '\x93':  // STACK_GLOBAL
        push({.kind = Kind::Global, .text = popFrom(m_stack.size() - 2)[1]->text});
        break;
    case ')':
    case ']': tuple({}); break;
    case 't': tuple(popToMark()); break;
    case '\x85': tuple(popFrom(m_stack.size() - 1)); break;
    case '\x86': tuple(popFrom(m_stack.size() - 2)); break;
    case '\x87': tuple(popFrom(m_stack.size() - 3)); break;
    case 'a': append(popFrom(m_stack.size() - 1)); break;
    case 'e': append(popToMark()); break;
    case '}': push({.kind = Kind::Dictionary}); break;
    case 's': addEntries(popFrom(m_stack.size() - 2)); break;
    case 'u': addEntries(popToMark()); break;
    case 'R': {  // REDUCE
        auto items = arguments();
        push({.kind = Kind::Call, .text = pop().text, .items = std::move(items)});
        break;
    }
    case 'b': pop(); break;  // BUILD: an object's attributes, such as a state dict's _metadata
    case 'Q': push({.kind = Kind::Persistent, .items = arguments()}); break;
    case 'q': m_memo[takeInteger(1)] = &top(); break;
    case 'r': m_memo[takeInteger(4)] = &top(); break;
    case '\x94': m_memo.emplace(std::ssize(m_memo), &top()); break;
    case 'h': recall(takeInteger(1)); break;
    case 'j': recall(takeInteger(4)); break;
    default:
        throw std::invalid_argument(
            std::format("it holds more than tensors (pickle opcode {:#04x})", static_cast<unsigned char>(opcode)));
    }
}

}
