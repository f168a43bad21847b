#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard {

// Finds all the pieces that a text starts with in one walk over its bytes.
class PieceTrie {
public:
    using Node = std::int32_t;
    static constexpr std::int32_t none = -1;
    static constexpr Node root = 0;

    // Of two equal pieces the higher id is kept.
    explicit PieceTrie(const std::vector<std::pair<std::string, std::int32_t>>& pieces);

    // Where `text` leads from the root, or none.
    Node nodeOf(std::string_view text) const;
    std::int32_t idOf(std::string_view piece) const;

    // Calls visit(id, length) for each start of `text` that completes a piece after `node`, the shortest first.
    template <typename Visit>
    void forEachPrefix(Node node, std::string_view text, const Visit& visit) const {
        for (std::size_t length = 1; node != none && length <= text.size(); ++length) {
            node = child(node, text[length - 1]);
            if (node != none && m_nodes[node].id != none) visit(m_nodes[node].id, length);
        }
    }

private:
    // Nodes are numbered level by level, so a node's children end where those of the next node begin.
    struct Entry {
        Node firstChild = 0;
        std::int32_t id = none;
    };

    Node child(Node node, char byte) const {
        const auto* entry = &m_nodes[node];
        const auto* labels = m_labels.data();
        const auto* found = std::memchr(labels + entry->firstChild, byte, entry[1].firstChild - entry->firstChild);
        return found ? static_cast<Node>(static_cast<const char*>(found) - labels) : none;
    }

    std::vector<Entry> m_nodes;
    std::string m_labels;  // the byte that leads to each node
};

}
