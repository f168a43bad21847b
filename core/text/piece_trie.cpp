#include "core/text/piece_trie.h"

#include <algorithm>
#include <queue>

namespace trainyard {

PieceTrie::PieceTrie(const std::vector<std::pair<std::string, std::int32_t>>& pieces) : m_labels(1, '\0') {
    std::vector<std::pair<std::string_view, std::int32_t>> sorted(pieces.begin(), pieces.end());
    std::ranges::sort(sorted);

    // A node stands for the sorted pieces that share their first `depth` bytes.
    struct Group {
        std::size_t begin = 0;
        std::size_t end = 0;
        std::size_t depth = 0;
    };
    std::queue<Group> groups;
    for (groups.push({.end = sorted.size()}); !groups.empty(); groups.pop()) {
        auto [at, end, depth] = groups.front();
        auto& node = m_nodes.emplace_back(Entry{.firstChild = static_cast<Node>(m_labels.size())});
        for (; at < end && sorted[at].first.size() == depth; ++at) node.id = sorted[at].second;
        while (at < end) {
            const auto begin = at;
            const char label = sorted[at].first[depth];
            while (at < end && sorted[at].first[depth] == label) ++at;
            m_labels += label;
            groups.push({.begin = begin, .end = at, .depth = depth + 1});
        }
    }
    m_nodes.push_back({.firstChild = static_cast<Node>(m_labels.size())});
}

PieceTrie::Node PieceTrie::nodeOf(std::string_view text) const {
    auto node = root;
    for (std::size_t at = 0; at < text.size() && node != none; ++at) node = child(node, text[at]);
    return node;
}

std::int32_t PieceTrie::idOf(std::string_view piece) const {
    const auto node = nodeOf(piece);
    return node == none ? none : m_nodes[node].id;
}

}
