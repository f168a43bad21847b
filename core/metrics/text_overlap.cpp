#include "core/metrics/text_overlap.h"

#include "core/text/segmenter.h"

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace trainyard {
namespace {

constexpr std::size_t bleuOrder = 4;

using Counts = std::map<Strings, double>;

Counts gramsOf(const Strings& words, std::size_t order) {
    Counts counts;
    for (auto first = words.begin(); words.end() - first >= static_cast<std::ptrdiff_t>(order); ++first)
        ++counts[{first, first + static_cast<std::ptrdiff_t>(order)}];
    return counts;
}

double sharedCount(const Counts& first, const Counts& second) {
    double shared = 0;
    for (const auto& [gram, count] : first)
        if (const auto other = second.find(gram); other != second.end()) shared += std::min(count, other->second);
    return shared;
}

double gramCount(const Strings& words, std::size_t order) {
    return static_cast<double>(words.size() - std::min(words.size(), order - 1));
}

class Bleu {
public:
    void add(const Strings& output, const std::vector<Strings>& references) {
        for (std::size_t order = 1; order <= bleuOrder; ++order) {
            Counts most;
            for (const auto& reference : references)
                for (const auto& [gram, count] : gramsOf(reference, order)) most[gram] = std::max(most[gram], count);
            m_matched.at(order - 1) += sharedCount(gramsOf(output, order), most);
            m_written.at(order - 1) += gramCount(output, order);
        }
        const auto distance = [&](const Strings& each) {
            return std::pair(std::abs(std::ssize(each) - std::ssize(output)), each.size());
        };
        m_referenceLength += gramCount(*std::ranges::min_element(references, {}, distance), 1);
    }

    double value() const {
        if (std::ranges::count(m_matched, 0) > 0) return 0;
        double logarithm = std::min(0.0, 1 - m_referenceLength / m_written[0]);
        for (std::size_t i = 0; i < bleuOrder; ++i)
            logarithm += std::log(m_matched.at(i) / m_written.at(i)) / bleuOrder;
        return std::exp(logarithm);
    }

private:
    std::array<double, bleuOrder> m_matched{};
    std::array<double, bleuOrder> m_written{};
    double m_referenceLength = 0;
};

double commonSubsequence(const Strings& first, const Strings& second) {
    std::vector<double> lengths(second.size() + 1);
    for (const auto& word : first) {
        double diagonal = 0;
        for (std::size_t j = 0; j < second.size(); ++j) {
            const double length = word == second[j] ? diagonal + 1 : std::max(lengths[j], lengths[j + 1]);
            diagonal = lengths[j + 1];
            lengths[j + 1] = length;
        }
    }
    return lengths.back();
}

// ROUGE leaves punctuation out.
Strings rougeWords(std::string_view text) {
    auto words = scoredWords(text);
    std::erase_if(words, [](const std::string& word) {
        const auto wide = icu::UnicodeString::fromUTF8(word);
        return wide.countChar32() == 1 && u_isalnum(wide.char32At(0)) == 0;
    });
    return words;
}

// Order 0 is ROUGE-L.
double rouge(const Writing& writing, std::size_t order) {
    const auto output = rougeWords(writing.output);
    double best = 0;
    for (const auto& text : writing.references) {
        const auto reference = rougeWords(text);
        const double shared = order == 0 ? commonSubsequence(output, reference)
                                         : sharedCount(gramsOf(output, order), gramsOf(reference, order));
        const auto unit = std::max<std::size_t>(1, order);
        if (shared > 0) best = std::max(best, 2 * shared / (gramCount(output, unit) + gramCount(reference, unit)));
    }
    return best;
}

}

Strings scoredWords(std::string_view text) { return bertWords(text, {.stripAccents = false}); }

double rougeL(const Writing& writing) { return rouge(writing, 0); }

Results overlapMetrics(std::span<const Writing> writings) {
    Bleu bleu;
    std::array<double, 3> rouges{};
    double exact = 0;
    for (const auto& writing : writings) {
        const auto output = scoredWords(writing.output);
        std::vector<Strings> references;
        for (const auto& text : writing.references) references.push_back(scoredWords(text));
        bleu.add(output, references);
        if (std::ranges::count(references, output) > 0) ++exact;
        for (std::size_t order = 0; order < rouges.size(); ++order) rouges.at(order) += rouge(writing, order);
    }
    const auto count = static_cast<double>(writings.size());
    return {{"bleu", bleu.value()},
            {"rouge1", rouges[1] / count},
            {"rouge2", rouges[2] / count},
            {"rougeL", rouges[0] / count},
            {"exact_match", exact / count}};
}

}
