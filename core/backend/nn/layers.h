#pragma once

#include "core/backend/nn/parameters.h"

// The model's parts. Each keeps what its backward pass needs from the latest forward pass, and works out its own
// gradients: they go straight into the parameters' buffers, and frozen weights cost nothing.
namespace trainyard::backend {

// One trip of a batch through the model.
struct Pass {
    const Kernels& kernels;
    bool bfloat16 = false;
    std::optional<std::uint64_t> dropoutKey;  // empty outside training
    bool keepForBackward = false;
    std::vector<LayerSummary>* summary = nullptr;
    std::vector<at::Tensor>* keysAndValues = nullptr;      // gets each layer's, side by side
    std::function<void(std::size_t)> onGradientsComplete;  // from this parameter of the store on
    std::uint64_t dropoutSites = 0;
    std::int64_t rowsBefore = 0;  // of the kind being worked on, in the other ranks' part of the batch

    Dropout nextDropout(double rate, const at::Tensor& rows) {
        return nextDropoutFrom(rate, rowsBefore * rows.size(1));
    }
    Dropout nextDropoutFrom(double rate, std::int64_t firstIndex);
    void record(const std::string& name, const std::string& type, at::IntArrayRef input,
                const std::vector<Weight>& weights) const;
    at::Tensor multiply(const at::Tensor& left, const at::Tensor& right, const Product& product = {}) const;
    void addProduct(const at::Tensor& target, const at::Tensor& left, const at::Tensor& right, double scale = 1) const;
};

// What the parts of one layer are built with.
struct Builder {
    ParameterStore& store;
    std::string prefix;
    bool trainable = false;
    const LoraSpec* lora = nullptr;
};

// One or more projections of the same input, computed as one product.
class Linear {
public:
    Linear(const Builder& builder, const std::vector<std::string>& parts, std::int64_t inputs, std::int64_t outputs);

    at::Tensor forward(Pass& pass, const at::Tensor& input);
    // Adds the input's gradient to `inputGradient`, or makes that if it is undefined. Null skips it.
    void backward(const Pass& pass, const at::Tensor& gradient, at::Tensor* inputGradient);
    bool learns() const { return m_weight.trainable() || !m_adapters.empty(); }

private:
    struct Adapter {
        std::int64_t firstColumn = 0;
        Weight down;
        Weight up;
        Dropout dropout;
        at::Tensor reduced;
    };

    std::string m_name;
    std::int64_t m_outputs;
    Weight m_weight;
    Weight m_bias;
    std::vector<Adapter> m_adapters;
    double m_adapterScale = 0;
    double m_adapterDropout = 0;
    at::Tensor m_input;
};

// LayerNorm of dropout(input) + residual.
class AddNorm {
public:
    struct Gradients {
        at::Tensor input;
        at::Tensor residual;  // the same tensor as `input` when there is no dropout
    };

    AddNorm(const Builder& builder, const std::string& name, const EncoderSpec& spec, double dropout);

    at::Tensor forward(Pass& pass, at::Tensor input, const at::Tensor& residual);
    Gradients backward(const Pass& pass, at::Tensor gradient);

private:
    std::string m_name;
    Weight m_gain;
    Weight m_shift;
    double m_epsilon;
    double m_rate;
    Dropout m_dropout;
    Normalized m_saved;
};

}
