#pragma once

#include "core/backend/nn/parameters.h"
#include "core/backend/nn/pass.h"

#include <memory>
#include <utility>
#include <vector>

namespace trainyard::backend {

// The gradient of one tensor, summed over its uses. The first term becomes the buffer, so no term is copied.
class GradientSum {
public:
    // A sum is not needed if nothing that made the tensor learns. It then ignores its terms.
    explicit GradientSum(bool needed = true) : m_needed(needed) {}

    bool needed() const { return m_needed; }
    // The sum may overwrite the term, so the caller must be done with it.
    void add(at::Tensor term);
    void addProducts(const Pass& pass, const ProductSum& terms, std::int64_t columns);
    // Adds `term` to the rows that `index` names, of `rows` in all.
    void addToRows(const Pass& pass, const at::Tensor& index, const at::Tensor& term, std::int64_t rows);
    at::Tensor take() { return std::exchange(m_sum, {}); }

private:
    bool m_needed;
    at::Tensor m_sum;
};

// A part of the model. It keeps what it needs from its latest forward pass and computes its own gradients, which go
// straight into the parameters' buffers. Parts with two inputs have the same two functions, with a sum for each.
class Module {
public:
    virtual ~Module() = default;

    // A module that says it works in place overwrites `input`.
    virtual at::Tensor forward(Pass& pass, at::Tensor input) = 0;
    // From the output's gradient, which it may overwrite, adds to the gradients of its parameters and of its input.
    virtual void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) = 0;
    // Whether it has a trainable parameter.
    virtual bool learns() const { return false; }
};

// The backward pass of a module whose input has no other use.
at::Tensor inputGradient(Module& module, const Pass& pass, at::Tensor gradient);

class Sequential final : public Module {
public:
    template <typename Part>
    void add(Part part) {
        m_modules.push_back(std::make_unique<Part>(std::move(part)));
    }

    at::Tensor forward(Pass& pass, at::Tensor input) override;
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override;
    bool learns() const override { return firstLearning() < m_modules.size(); }

private:
    std::size_t firstLearning() const;

    std::vector<std::unique_ptr<Module>> m_modules;
};

// What the modules of one block or head are built with.
struct Builder {
    ParameterStore& store;
    std::string prefix;
    bool trainable = false;
    const LoraSpec* lora = nullptr;
    bool linearBias = true;
    RowKind rows = RowKind::Tokens;
    // If set, matrices that don't learn stay in their stored type or are quantized. Otherwise they are float32.
    std::optional<Quantization> frozenMatrices;
    bool adaptersLearn = true;
    bool int8 = false;  // see ComputeSpec

    bool learns() const { return trainable || lora != nullptr; }
    Builder forRows(RowKind kind) const {
        auto changed = *this;
        changed.rows = kind;
        return changed;
    }
    // Its projections have a bias if this one's do, or if `bias` is set.
    Builder withBiasIf(bool bias) const {
        auto changed = *this;
        changed.linearBias = linearBias || bias;
        return changed;
    }
};

}
