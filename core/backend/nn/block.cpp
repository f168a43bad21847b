#include "core/backend/nn/block.h"

#include "core/backend/nn/attention.h"
#include "core/backend/nn/mlp.h"
#include "core/backend/nn/residual.h"

namespace trainyard::backend {
namespace {

// Picks the rows that a block computes: the batch's output rows, or all.
class RowSelection final : public Module {
public:
    explicit RowSelection(RowKind rows) : m_outputsOnly(rows == RowKind::Outputs) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override {
        if (!m_outputsOnly) return input;
        const auto& rows = pass.tensors->outputRows;
        return input.is_cpu() ? pass.kernels.lookUp(input, rows, input.size(1), {}) : input.index_select(0, rows);
    }

    // There is no gradient if nothing read the picked rows.
    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override {
        if (!gradient.defined()) return;
        if (m_outputsOnly)
            input.addToRows(pass, pass.tensors->outputRows, gradient, std::ssize(pass.batch.tokens));
        else
            input.add(std::move(gradient));
    }

private:
    bool m_outputsOnly;
};

class Block : public Module {
public:
    explicit Block(const Builder& builder) : m_learns(builder.learns()) {}

    bool learns() const final { return m_learns; }
    // Only as much of `forward` as the backward pass needs, after a `forward` that kept nothing.
    virtual void prepareBackward(Pass& pass, const at::Tensor& input) { forward(pass, input); }

private:
    bool m_learns;
};

// x = norm(x + attention(x)), then x = norm(x + mlp(x)).
class PostNormBlock final : public Block {
public:
    PostNormBlock(const Builder& builder, const EncoderSpec& spec, std::int64_t index, const RelativeBias& bias)
        : Block(builder), m_rows(builder.rows), m_attention(builder.withBiasIf(spec.block.queryKeyValueBias), spec,
                                                            index, builder.rows == RowKind::Outputs, bias),
          m_attentionOutput(builder.withBiasIf(spec.block.attentionOutputBias), spec,
                            {"attention_output", "attention_norm"}, spec.width, spec.attentionOutputDropout),
          m_mlp(makeHiddenLayer(builder, spec)),
          m_mlpOutput(builder.withBiasIf(spec.block.mlpBias), spec, {"output", "output_norm"}, spec.intermediate,
                      spec.hiddenDropout) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override {
        const auto rows = m_rows.forward(pass, input);
        const auto mixed = m_attentionOutput.forward(pass, m_attention.forward(pass, rows, input), rows);
        return m_mlpOutput.forward(pass, m_mlp.forward(pass, mixed), mixed);
    }

    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override {
        GradientSum hidden;
        GradientSum mixed;
        m_mlpOutput.backward(pass, std::move(gradient), hidden, mixed);
        m_mlp.backward(pass, hidden.take(), mixed);

        GradientSum context;
        GradientSum rows(input.needed());
        m_attentionOutput.backward(pass, mixed.take(), context, rows);
        m_attention.backward(pass, context.take(), rows, input);
        m_rows.backward(pass, rows.take(), input);
    }

private:
    RowSelection m_rows;
    Attention m_attention;
    ResidualOutput m_attentionOutput;
    Sequential m_mlp;
    ResidualOutput m_mlpOutput;
};

// x = x + attention(norm(x)), then x = x + mlp(norm(x)). One tensor of gradients runs down the residual stream, and
// each norm adds to it.
class PreNormBlock final : public Block {
public:
    PreNormBlock(const Builder& builder, const EncoderSpec& spec, std::int64_t index, const RelativeBias& bias)
        : Block(builder), m_rows(builder.rows),
          m_attentionNorm(index > 0 || spec.block.firstAttentionNorm
                              ? std::optional(InputNorm(builder, "attention_norm", spec))
                              : std::nullopt),
          m_attention(builder.withBiasIf(spec.block.queryKeyValueBias), spec, index, builder.rows == RowKind::Outputs,
                      bias),
          m_attentionOutput(builder.withBiasIf(spec.block.attentionOutputBias), spec,
                            {.projection = "attention_output"}, spec.width, spec.attentionOutputDropout),
          m_mlp(builder, spec) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override { return m_mlp.forward(pass, attend(pass, input)); }

    void prepareBackward(Pass& pass, const at::Tensor& input) override {
        m_mlp.prepareBackward(pass, attend(pass, input));
    }

    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override {
        m_mlp.backward(pass, gradient);

        const bool needed = input.needed() || (m_attentionNorm && m_attentionNorm->learns());
        GradientSum context;
        GradientSum residual(needed);
        GradientSum stream(needed);
        m_attentionOutput.backward(pass, std::move(gradient), context, residual);
        if (!m_attentionNorm) {
            m_attention.backward(pass, context.take(), residual, input);
            m_rows.backward(pass, residual.take(), input);
            return;
        }
        m_rows.backward(pass, residual.take(), stream);

        GradientSum queryRows(needed);
        GradientSum normed(needed);
        m_attention.backward(pass, context.take(), queryRows, normed);
        m_rows.backward(pass, queryRows.take(), normed);
        const auto kept = std::exchange(m_input, {});
        if (!needed) return;
        auto ofInput = stream.take();
        m_attentionNorm->backward(pass, normed.take(), kept, ofInput);
        input.add(std::move(ofInput));
    }

private:
    at::Tensor attend(Pass& pass, const at::Tensor& input) {
        if (pass.keepForBackward && m_attentionNorm) m_input = input;
        const auto normed = m_attentionNorm ? m_attentionNorm->forward(pass, input) : input;
        auto context = m_attention.forward(pass, m_rows.forward(pass, normed), normed);
        return m_attentionOutput.forward(pass, std::move(context), m_rows.forward(pass, input));
    }

    RowSelection m_rows;
    std::optional<InputNorm> m_attentionNorm;
    Attention m_attention;
    ResidualOutput m_attentionOutput;
    PreNormMlp m_mlp;
    at::Tensor m_input;
};

// Keeps only a block's input, and runs the block again, with the same dropout, just before its backward pass.
class RecomputedBlock final : public Module {
public:
    explicit RecomputedBlock(std::unique_ptr<Block> block) : m_block(std::move(block)) {}

    at::Tensor forward(Pass& pass, at::Tensor input) override {
        const bool keeps = std::exchange(pass.keepForBackward, false);
        if (keeps) {
            m_input = input;
            m_firstDropoutSite = pass.nextDropoutSite;
        }
        auto output = m_block->forward(pass, std::move(input));
        pass.keepForBackward = keeps;
        return output;
    }

    void backward(const Pass& pass, at::Tensor gradient, GradientSum& input) override {
        auto again = pass;
        again.keepForBackward = true;
        again.nextDropoutSite = m_firstDropoutSite;
        m_block->prepareBackward(again, std::exchange(m_input, {}));
        m_block->backward(pass, std::move(gradient), input);
    }

    bool learns() const override { return m_block->learns(); }

private:
    std::unique_ptr<Block> m_block;
    at::Tensor m_input;
    std::uint64_t m_firstDropoutSite = 0;
};

}

std::unique_ptr<Module> makeBlock(const Builder& builder, const LearnerSpec& spec, std::int64_t index,
                                  const RelativeBias& bias) {
    const auto& encoder = spec.encoder;
    const bool isLast = index + 1 == encoder.layers;
    auto own = builder.forRows(isLast ? RowKind::Outputs : RowKind::Tokens);
    own.linearBias = encoder.block.bias;
    std::unique_ptr<Block> block;
    if (encoder.block.normPlace == NormPlace::Pre)
        block = std::make_unique<PreNormBlock>(own, encoder, index, bias);
    else
        block = std::make_unique<PostNormBlock>(own, encoder, index, bias);
    // The last block's backward pass comes first, so to recompute it would free nothing.
    if (isLast || !spec.training || !spec.training->recomputeActivations) return block;
    return std::make_unique<RecomputedBlock>(std::move(block));
}

}
