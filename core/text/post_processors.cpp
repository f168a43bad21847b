#include "core/text/post_processors.h"

#include <algorithm>

namespace trainyard {
namespace {

OffsetTrimming trimmingOf(const DeclaredStep& step) {
    if (!step.get("trim_offsets", true)) return OffsetTrimming::None;
    return step.get("add_prefix_space", true) ? OffsetTrimming::SpacesButPrefix : OffsetTrimming::Spaces;
}

SequenceTemplate clsAndSepTemplate(const DeclaredStep& step, bool doublesSeparator) {
    return Tokenizer{.start = tokenIdOf(step.required("cls").at(1)),
                     .separator = tokenIdOf(step.required("sep").at(1)),
                     .doublesSeparator = doublesSeparator}
        .sequenceTemplate();
}

struct TemplateParts {
    std::vector<TokenIds> specials{1};  // before, between and after the texts
    std::optional<std::size_t> secondTypeFrom;
};

// An encoding holds the texts in their order, and types that change from 0 to 1 at most once, between the texts.
TemplateParts readTemplate(const DeclaredStep& step, const std::string& option, const std::string& texts) {
    TemplateParts parts;
    std::string seen;
    for (const auto& item : step.required(option)) {
        const bool isText = item.contains("Sequence");
        const auto& piece = item.at(isText ? "Sequence" : "SpecialToken");
        const auto name = piece.at("id").get<std::string>();
        const auto& type = piece.at("type_id");
        if (type == 1 && !parts.secondTypeFrom && seen == "A" && texts == "AB")
            parts.secondTypeFrom = parts.specials.back().size();
        if (type != (parts.secondTypeFrom ? 1 : 0)) throw step.unsupported(option);
        if (isText) {
            seen += name;
            parts.specials.emplace_back();
            continue;
        }
        for (const auto& id : step.required("special_tokens").at(name).at("ids"))
            parts.specials.back().push_back(tokenIdOf(id));
    }
    if (seen != texts || parts.specials.size() != texts.size() + 1) throw step.unsupported(option);
    return parts;
}

SequenceTemplate declaredTemplate(const DeclaredStep& step) {
    const auto single = readTemplate(step, "single", "A");
    const auto pair = readTemplate(step, "pair", "AB");
    return {.prefix = single.specials[0],
            .suffix = single.specials[1],
            .pairPrefix = pair.specials[0],
            .pairMiddle = pair.specials[1],
            .pairSuffix = pair.specials[2],
            .secondTypeFrom = pair.secondTypeFrom};
}

}

PostProcessing readPostProcessor(const SortedJson& declared) {
    PostProcessing result;
    result.layout.secondTypeFrom = 0;
    int templates = 0;
    int trimmings = 0;
    const auto setTemplate = [&](SequenceTemplate layout) {
        result.layout = std::move(layout);
        ++templates;
    };
    const auto setTrimming = [&](OffsetTrimming trimming) {
        if (trimming == OffsetTrimming::None) return;
        result.trimming = trimming;
        ++trimmings;
    };
    for (const auto& step : declaredSteps("post-processor", declared, "processors")) {
        if (step.type() == "TemplateProcessing") {
            step.allowOnly({"single", "pair", "special_tokens"});
            setTemplate(declaredTemplate(step));
        } else if (step.type() == "BertProcessing") {
            step.allowOnly({"cls", "sep"});
            setTemplate(clsAndSepTemplate(step, false));
        } else if (step.type() == "RobertaProcessing") {
            step.allowOnly({"cls", "sep", "trim_offsets", "add_prefix_space"});
            setTemplate(clsAndSepTemplate(step, true));
            setTrimming(trimmingOf(step));
        } else if (step.type() == "ByteLevel") {
            step.allowOnly({"trim_offsets", "add_prefix_space", "use_regex"});
            setTrimming(trimmingOf(step));
        } else {
            throw step.unsupported();
        }
    }
    if (std::max(templates, trimmings) > 1)
        throw std::invalid_argument("its Sequence of post-processors adds special tokens or trims offsets twice, "
                                    "which is not supported");
    return result;
}

}
