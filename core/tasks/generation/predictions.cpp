#include "core/tasks/generation/predictions.h"

#include "core/base/evenly_spaced.h"
#include "core/base/numbers.h"
#include "core/base/terminal_text.h"

#include <format>

namespace trainyard {

std::string GenerationReport::text() const {
    constexpr std::size_t mostListed = 10;
    std::string text;
    for (const auto& each : evenlySpaced(m_report.writings, mostListed))
        text += std::format("Source:    {}\nOutput:    {}\nReference: {}\n\n", each.source, each.output,
                            each.references.front());
    std::vector<Strings> metrics{{"sources", std::to_string(m_report.writings.size())}};
    for (const auto& [name, value] : m_report.metrics) metrics.push_back({name, formatMetric(value)});
    return printable(text) + formatTable(metrics, 1);
}

}
