#include "core/train/compute.h"

#include "core/backend/device.h"
#include "core/base/numbers.h"
#include "core/base/platform.h"

#include <format>

namespace trainyard {
namespace {

std::string deviceFor(const Config& config) {
    const auto wanted = lowerAscii(trimmed(config.train.device));
    const bool needsCpu = config.train.precision == "int8";
    if (wanted == "auto") return cudaDeviceCount() > 0 && !needsCpu ? "cuda:0" : "cpu";
    if (wanted == "cpu") return "cpu";
    const auto fail = [&](const std::string& fault, const std::string& remedy) {
        return config.errorAt("train.device",
                              std::format("train.device is {}, {}", inQuotes(config.train.device), fault), remedy);
    };
    const auto named = wanted == "cuda" ? "cuda:0" : wanted;
    const auto index = named.starts_with("cuda:") ? parseInteger(named.substr(5)).value_or(-1) : -1;
    if (index < 0) throw fail("which is not a device", "Use auto, cpu or cuda:N");
    if (needsCpu) throw fail("but int8 runs only on the CPU", "Use cpu, or another train.precision");
    if (!builtWithCuda())
        throw fail("but this Trainyard was built without CUDA", "Use cpu or auto, or build it with a CUDA LibTorch");
    if (index >= cudaDeviceCount())
        throw fail(std::format("but this machine has {}", countOf(cudaDeviceCount(), "GPU")),
                   "Use cpu or auto; GPUs count from 0");
    return std::format("cuda:{}", index);
}

}

ComputeSpec settleCompute(Config& config, Strings& warnings, const LocalRank& localRank) {
    auto& train = config.train;
    train.device = deviceFor(config);
    if (train.threads == 0) train.threads = std::max(1, usableCores() / localRank.ranksOnCores);
    const bool bfloat16 = train.precision == "bf16";
    if (bfloat16 && train.device == "cpu" && !cpuHasBfloat16())
        warnings.emplace_back("This processor has no bf16 instructions, so bf16 will be far slower than fp32");
    const auto firstGpu = train.device == "cpu" ? std::nullopt : parseInteger(train.device.substr(5));
    const auto device = firstGpu ? std::format("cuda:{}", (*firstGpu + localRank.number) % cudaDeviceCount()) : "cpu";
    if (bfloat16 && firstGpu && !gpuHasBfloat16(device))
        throw config.errorAt("train.precision", "train.precision is bf16, which this GPU does not have",
                             "Use fp32, or a GPU of NVIDIA's Ampere generation or a later one");
    return {.device = device,
            .bfloat16 = bfloat16,
            .threads = static_cast<int>(train.threads),
            .int8 = train.precision == "int8"};
}

void settlePrecision(Config& config, const EncoderSpec& encoder, ComputeSpec& compute) {
    if (compute.int8)
        throw config.errorAt("train.precision", "train.precision is int8, which cannot train a model",
                             "Train with auto, and give int8 to predict, evaluate or serve afterwards");
    if (config.train.precision != "auto") return;
    compute.bfloat16 = compute.device == "cpu" ? cpuIsFasterInBfloat16(encoder.width) : gpuHasBfloat16(compute.device);
    config.train.precision = compute.bfloat16 ? "bf16" : "fp32";
}

}
