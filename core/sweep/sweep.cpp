#include "core/sweep/sweep.h"

#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/config/config_file.h"
#include "core/config/fields.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

namespace trainyard {
namespace {

struct Choices {
    std::string key;
    Strings values;  // empty for a range
    double low = 0;
    double high = 0;
    bool whole = false;

    double count() const {
        if (!values.empty()) return static_cast<double>(values.size());
        return whole ? high - low + 1 : INFINITY;
    }

    std::string at(std::int64_t index) const {
        return values.empty() ? std::to_string(std::llround(low) + index) : values[index];
    }

    std::string drawn(double share) const {
        if (std::isfinite(count())) return at(static_cast<std::int64_t>(share * count()));
        const double value =
            low > 0 && high >= 9.99 * low ? low * std::pow(high / low, share) : std::lerp(low, high, share);
        return std::format("{}", std::clamp(parseNumber(std::format("{:.3g}", value)).value_or(value), low, high));
    }
};

InputError refusal(const std::string& key, std::string cause, std::string remedy) {
    return InputError({.key = key, .cause = std::move(cause), .remedy = std::move(remedy)});
}

// Splits at the commas that are outside brackets and quotes.
Strings splitValues(const std::string& text) {
    Strings values(1);
    int depth = 0;
    char quote = 0;
    for (const char letter : text) {
        if (quote == 0 && depth == 0 && letter == ',') {
            values.emplace_back();
            continue;
        }
        if (letter == quote)
            quote = 0;
        else if (quote == 0 && (letter == '"' || letter == '\'') && (depth > 0 || trimmed(values.back()).empty()))
            quote = letter;
        if (quote == 0) depth += (letter == '[' || letter == '{' ? 1 : 0) - (letter == ']' || letter == '}' ? 1 : 0);
        values.back() += letter;
    }
    for (auto& value : values) value = std::string(trimmed(value));
    std::erase(values, "");
    return values;
}

Choices choicesOf(const SweepAxis& axis) {
    Config defaults;
    Choices choices{.key = axis.key,
                    .whole = !isSection(axis.key) &&
                             std::holds_alternative<std::int64_t*>(fieldFor(axis.key).slot(defaults))};
    const auto ends = split(axis.values, "..");
    const auto low = ends.size() == 2 ? parseNumber(trimmed(ends[0])) : std::nullopt;
    const auto high = ends.size() == 2 ? parseNumber(trimmed(ends[1])) : std::nullopt;
    if (low && high) {
        if (*low >= *high)
            throw refusal(axis.key, std::format("The range of {} is empty", axis.key), "Put the lower end first");
        for (const auto& end : ends) assign(defaults, std::format("{}={}", axis.key, trimmed(end)));
        choices.low = *low;
        choices.high = *high;
        return choices;
    }
    choices.values = splitValues(axis.values);
    if (choices.values.empty())
        throw refusal(axis.key, std::format("There are no values to try for {}", axis.key),
                      "Separate them with commas");
    // 0,1 may be two values or a decimal comma, but 0,1,0,2 is certainly a mistake.
    if (std::set(choices.values.begin(), choices.values.end()).size() < choices.values.size())
        throw refusal(axis.key, std::format("A value of {} is repeated", axis.key),
                      "Give each once, and write fractions with a point");
    return choices;
}

void checkSize(double runs) {
    if (runs > largestSweep)
        throw refusal("", std::format("This sweep has {:.0f} runs, and the limit is {}", runs, largestSweep),
                      "Try fewer values, or a random search");
}

std::vector<Strings> crossed(const std::vector<Strings>& trials, const Choices& axis) {
    if (std::isinf(axis.count()))
        throw refusal(axis.key, std::format("A grid cannot go through a range of {}", axis.key),
                      "List the values, or use a random search");
    checkSize(static_cast<double>(trials.size()) * axis.count());
    std::vector<Strings> product;
    for (const auto& trial : trials)
        for (std::int64_t i = 0; static_cast<double>(i) < axis.count(); ++i)
            product.emplace_back(trial).push_back(axis.key + "=" + axis.at(i));
    return product;
}

std::vector<Strings> drawn(const std::vector<Choices>& axes, std::int64_t count, std::int64_t seed) {
    checkSize(static_cast<double>(count));
    std::vector<Strings> trials;
    std::int64_t draws = 0;
    for (std::int64_t attempt = 0; std::ssize(trials) < count && attempt < 50 * count; ++attempt) {
        Strings trial;
        for (const auto& axis : axes) {
            const double share = static_cast<double>(randomKey(seed, RandomStream::Sweep, draws++) >> 11U) * 0x1p-53;
            trial.push_back(axis.key + "=" + axis.drawn(share));
        }
        if (std::ranges::count(trials, trial) == 0) trials.push_back(trial);
    }
    return trials;
}

std::string shortened(const std::string& assignment) {
    const auto equals = assignment.find('=');
    const auto value = assignment.substr(equals + 1);
    const auto key = assignment.substr(0, equals);
    return key.substr(key.rfind('.') + 1) + "=" + value.substr(value.rfind('/') + 1);
}

}

SweepAxis parseSweepAxis(const std::string& text) {
    const auto equals = text.find('=');
    if (equals == std::string::npos)
        throw refusal("", std::format("{} has no values to try", inQuotes(text)),
                      "Write it like optimizer.lr=1e-4,3e-4");
    return {std::string(trimmed(text.substr(0, equals))), text.substr(equals + 1)};
}

std::vector<Trial> trialsOf(const Config& base, const Sweep& sweep) {
    if (sweep.axes.empty()) throw refusal("", "A sweep needs a setting to vary", "Name one, with the values to try");
    if (!base.checkpoint.folder.empty())
        throw base.errorAt("checkpoint.folder", "The runs of a sweep cannot share a checkpoint.folder", "Leave it out");
    std::vector<Choices> sampled;
    std::vector<Choices> complete;
    for (const auto& axis : sweep.axes) {
        if (std::ranges::count(sweep.axes, axis.key, &SweepAxis::key) > 1)
            throw refusal(axis.key, axis.key + " is varied twice", "Put all its values together");
        (sweep.randomTrials > 0 && axis.key != "seed" && axis.key != "data.fold" ? sampled : complete)
            .push_back(choicesOf(axis));
    }
    auto combinations = drawn(sampled, std::max<std::int64_t>(1, sweep.randomTrials), base.seed);
    for (const auto& axis : complete) combinations = crossed(combinations, axis);

    std::vector<Trial> trials;
    for (const auto& assignments : combinations) {
        auto& config = trials.emplace_back(Trial{base, assignments}).config;
        Strings words{base.runName()};
        for (const auto& assignment : assignments) {
            assign(config, assignment);
            words.push_back(shortened(assignment));
        }
        config.name = join(words, " ");
    }
    return trials;
}

}
