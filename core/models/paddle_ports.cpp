#include "core/models/paddle_ports.h"

#include "core/base/error.h"
#include "core/base/strings.h"

#include <algorithm>
#include <array>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// By the names of the folders that ERNIE-kit's download scripts make.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> ports{{
    {"ernie_3.0_x_base_ch", "nghuyong/ernie-3.0-xbase-zh"},
    {"ernie_3.0_base_ch", "nghuyong/ernie-3.0-base-zh"},
    {"ernie_3.0_medium", "nghuyong/ernie-3.0-medium-zh"},
    {"ernie_3.0_mini", "nghuyong/ernie-3.0-mini-zh"},
    {"ernie_3.0_micro", "nghuyong/ernie-3.0-micro-zh"},
    {"ernie_3.0_nano", "nghuyong/ernie-3.0-nano-zh"},
    {"ernie_2.0_base_en", "nghuyong/ernie-2.0-base-en"},
    {"ernie_2.0_large_en", "nghuyong/ernie-2.0-large-en"},
    {"ernie_1.0_base_ch", "nghuyong/ernie-1.0-base-zh"},
    {"ernie_gram_ch", "nghuyong/ernie-gram-zh"},
}};

bool holdsPaddleWeights(const fs::path& folder) {
    std::error_code absent;
    const auto has = [&](const std::string& ending) {
        return std::ranges::any_of(fs::directory_iterator(folder, absent),
                                   [&](const auto& entry) { return entry.path().string().ends_with(ending); });
    };
    if (has(".safetensors") || has(".bin")) return false;
    return has(".pdparams") || has(".pdiparams") || (folder.is_absolute() && folder.filename() == "params");
}

}

void refusePaddleWeights(const std::string& name) {
    if (!holdsPaddleWeights(name)) return;
    const auto spelling = replaced(lowerAscii(name), "-", "_");
    const auto* port =
        std::ranges::find_if(ports, [&](const auto& each) { return spelling.find(each.first) != std::string::npos; });
    throw InputError(
        {.key = "model.base",
         .cause = std::format("{} stands for Paddle weights, which Trainyard does not read", name),
         .remedy = port != ports.end()
                       ? std::format("Use their Hugging Face port: --set model.base={}", port->second)
                       : "No port of these is known. The nearest on Hugging Face is --set "
                         "model.base=nghuyong/ernie-1.0-base-zh, or nghuyong/ernie-2.0-base-en for English"});
}

}
