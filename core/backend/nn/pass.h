#pragma once

#include "core/backend/kernels/batch_tensors.h"
#include "core/backend/kernels/kernels.h"
#include "core/backend/learner.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace trainyard::backend {

class Ranks;
class Rotation;

// What a tensor has a row for. Dropout needs it to find a rank's rows in the whole batch.
enum class RowKind { Tokens, Outputs, Sequences };

// For each block, a row of key and value for each token so far.
struct KeyValueCache {
    std::vector<at::Tensor> blocks;
    std::int64_t filled = 0;  // a decoding step writes its tokens from this row on
    // The rows that each token of a decoding step attends to. Without them, the pass starts the cache.
    // Each layer leaves out those beyond its own sliding window.
    std::optional<RowLists> seen;
    std::vector<std::int64_t> positions;  // of each row; the first block's attention fills them in
};

// The state of one forward pass over a batch, and of the backward pass that follows it.
struct Pass {
    const Kernels& kernels;
    const Batch& batch;
    at::Device device = at::kCPU;
    bool bfloat16 = false;
    std::optional<std::uint64_t> dropoutKey;  // empty outside training
    bool keepForBackward = false;
    std::vector<LayerSummary>* summary = nullptr;
    KeyValueCache* cache = nullptr;
    // Called when the gradients of a parameter, given by its index in the store, and of all later ones are complete.
    std::function<void(std::size_t)> onGradientsComplete;
    // A site's number decides its mask, so a change in the numbering changes the losses of resumed runs.
    std::uint64_t nextDropoutSite = 1;
    const Ranks* ranks = nullptr;  // those that have the rest of the batch, if any
    bool withAdapters = true;
    bool decodingStep = false;  // see Arithmetic
    // The layers share them. The key is the rotary base, and whether they are for the output rows alone.
    std::map<std::pair<double, bool>, std::shared_ptr<const Rotation>> rotations;
    std::shared_ptr<BatchTensors> tensors;  // from `stage`

    // The same settings and first dropout site for other tokens, which have to outlive it.
    Pass over(const Batch& tokens) const;
    // Adds what an encoder, or a decoder with these segments, reads of the batch to an upload.
    void stage(Upload& upload);
    void stage(const std::vector<CausalSegment>& segments, Upload& upload);
    // For an encoder's batch with nothing else to send.
    void upload();
    at::ScalarType activationType() const { return kernels.activationType(bfloat16); }
    Arithmetic arithmetic() const { return {bfloat16, decodingStep}; }
    // `firstIndex` counts the elements that earlier ranks have at this site.
    Dropout nextDropout(double rate, std::int64_t firstIndex);
    std::int64_t rowsBefore(RowKind kind) const;
    // Adds a line to the summary, if one is wanted.
    void record(const std::string& name, const std::string& type, at::IntArrayRef input,
                const std::vector<Weight>& weights) const;
    at::Tensor multiply(const at::Tensor& left, const at::Tensor& right, const Product& product = {}) const;
    // input × the transpose of a matrix, which may be a frozen one.
    at::Tensor project(const at::Tensor& input, const at::Tensor& matrix, const at::Tensor& bias = {}) const;
    void addProduct(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right) const;
};

}
