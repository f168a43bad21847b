#include "app/completion.h"

#include "core/config/example.h"
#include "core/config/fields.h"

#include <CLI/CLI.hpp>

#include <span>

namespace trainyard::app {
namespace {

struct Offer {
    std::vector<std::pair<std::string, std::string>> choices;
    bool files = false;

    void add(const Strings& names, const std::string& meaning = "") {
        for (const auto& name : names) choices.emplace_back(name, meaning);
    }
};

Offer settingsFor(const std::string& word) {
    const auto equals = word.find('=');
    Offer offer;
    for (const auto& field : fields()) {
        if (equals == std::string::npos) offer.add({field.key + "="}, field.label);
        if (equals == std::string::npos || word.substr(0, equals) != field.key) continue;
        for (const auto& choice : field.choices) offer.add({field.key + "=" + choice});
        offer.files = field.choices.empty();
    }
    return offer;
}

Offer valuesFor(const CLI::Option& option, const std::string& word) {
    if (option.check_name("--set") || option.check_name("--vary")) return settingsFor(word);
    // The help shows the values that an option takes as TEXT:{a,b}.
    const auto type = option.get_type_name();
    const auto open = type.find('{');
    Offer offer{.files = open == std::string::npos};
    if (!offer.files) offer.add(split(type.substr(open + 1, type.find('}') - open - 1), ","));
    return offer;
}

Offer offerFor(const CLI::App& batch, std::span<const std::string> before, const std::string& word) {
    const bool isOption = word.starts_with('-');
    Offer offer{.files = !isOption};
    if (std::ranges::count(before, "--batch") == 0) {
        offer.add({"--batch"}, "Work with no display");
        offer.add({"--help", "--version"});
        offer.add(exampleNames(), "A built-in example");
        return offer;
    }
    const auto commands = batch.get_subcommands({});
    const auto first =
        std::ranges::find_if(before, [](const std::string& each) { return each != "--batch" && each != "--json"; });
    const auto named =
        first == before.end() ? commands.end() : std::ranges::find(commands, *first, &CLI::App::get_name);
    const auto* command = named == commands.end() ? batch.get_subcommand("train") : *named;
    if (const auto* option = before.back().starts_with("--") ? command->get_option_no_throw(before.back()) : nullptr;
        option && option->get_expected_max() > 0)
        return valuesFor(*option, word);
    if (isOption) {
        offer.add({"--json"}, batch.get_option("--json")->get_description());
        for (const auto* option : command->get_options())
            for (const auto& name : option->get_lnames()) offer.add({"--" + name}, option->get_description());
    } else if (first == before.end()) {
        for (const auto* each : commands) offer.add({each->get_name()}, each->get_description());
        offer.add(exampleNames(), "A built-in example");
    }
    return offer;
}

}

std::string completionsOf(const CLI::App& batch, const Strings& words) {
    if (words.empty()) return "";
    const auto offer = offerFor(batch, std::span(words).first(words.size() - 1), words.back());
    std::string lines;
    for (const auto& [choice, meaning] : offer.choices)
        if (choice.starts_with(words.back())) lines.append(choice).append("\t").append(meaning).append("\n");
    return offer.files ? lines + ":files\n" : lines;
}

}
