#include "core/metrics/derived.h"

#include "core/base/error.h"

#include <muParser.h>

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

Strings variablesOf(const std::string& formula) {
    mu::Parser parser;
    parser.SetExpr(formula);
    Strings names;
    for (const auto& [name, address] : parser.GetUsedVar()) names.push_back(name);
    return names;
}

std::optional<double> evaluate(const std::string& formula, const Results& results) {
    mu::Parser parser;
    for (const auto& name : variablesOf(formula)) {
        const auto value = valueOf(results, name);
        if (!value) return std::nullopt;
        parser.DefineConst(name, *value);
    }
    parser.SetExpr(formula);
    const double value = parser.Eval();
    // muparser would read "0,5 * loss" as two expressions and give the last.
    if (parser.GetNumResults() != 1) throw mu::ParserError("It has a stray comma; numbers take a decimal point");
    return value;
}

}

std::vector<DerivedMetric> compileFormulas(const std::vector<std::pair<std::string, std::string>>& formulas,
                                           const Strings& measured) {
    Results typical;
    Results improved;
    for (const auto& name : measured) {
        // Improve validation metrics more, so that a difference such as valid_loss - loss also has a direction.
        const double gain = name.starts_with("valid_") ? 0.1 : 0.05;
        typical.emplace_back(name, 0.5);
        improved.emplace_back(name, 0.5 + (largerIsBetter(name) ? gain : -gain));
    }
    std::vector<DerivedMetric> metrics;
    for (const auto& [name, formula] : formulas) {
        const auto fail = [&](const std::string& cause, const std::string& remedy) {
            return InputError({.key = "metrics.derived",
                               .cause = std::format("The derived metric {} {}", inQuotes(name), cause),
                               .remedy = remedy});
        };
        if (name.empty() || valueOf(typical, name)) throw fail("needs a name of its own", "Rename it");
        try {
            for (const auto& variable : variablesOf(formula))
                if (!valueOf(typical, variable))
                    throw fail(std::format("uses {}, which this run does not measure", variable),
                               std::format("Did you mean {}?", nearest(variable, namesOf(typical))));
            const double before = evaluate(formula, typical).value_or(0);
            const double after = evaluate(formula, improved).value_or(0);
            typical.emplace_back(name, before);
            improved.emplace_back(name, after);
            metrics.push_back(
                {name, [formula](const Results& results) { return evaluate(formula, results); }, !(after < before)});
        } catch (const mu::ParserError& error) {
            throw fail("is not a valid formula: " + error.GetMsg(), "Write it like valid_f1_macro - 0.1 * valid_loss");
        }
    }
    return metrics;
}

void addDerived(Results& results, const std::vector<DerivedMetric>& metrics) {
    for (const auto& metric : metrics)
        if (const auto value = metric.compute(results)) results.emplace_back(metric.name, *value);
}

}
