#pragma once

#include "core/backend/layers.h"

namespace trainyard::backend {

class Embeddings {
public:
    Embeddings(const Builder& builder, const EncoderSpec& spec);

    at::Tensor forward(Pass& pass, const Batch& batch);
    void backward(const Pass& pass, const Batch& batch, const at::Tensor& gradient);
    bool learns() const { return m_tokenTable->weight.trainable(); }

private:
    enum class Index { Token, Position, Type, Task };
    struct Table {
        std::string name;
        Index index = Index::Token;
        Weight weight;
        at::Tensor rows;
    };

    std::vector<std::int64_t> rowsOf(Index index, const Batch& batch) const;

    std::vector<Table> m_tables;
    Parameter* m_tokenTable = nullptr;
    AddNorm m_norm;
    std::int64_t m_firstPosition;
    double m_rate;
    Dropout m_dropout;
};

class EncoderLayer {
public:
    // The last layer computes only each sequence's first row, which is all that the head reads.
    EncoderLayer(const Builder& builder, const EncoderSpec& spec, bool firstRowsOnly);

    at::Tensor forward(Pass& pass, const Batch& batch, const at::Tensor& input);
    at::Tensor backward(const Pass& pass, const Batch& batch, const at::Tensor& gradient, bool wantsInputGradient);
    bool learns() const { return m_learns; }

private:
    struct Saved {
        at::Tensor firstRows;
        Projections projections;
        at::Tensor probabilities;
        Dropout dropout;
        at::Tensor slope;
    };

    AttentionLayout layoutOf(const Batch& batch) const;
    Projections split(const at::Tensor& projected, const at::Tensor& separateQuery) const;

    EncoderSpec m_spec;
    bool m_learns;
    std::optional<Linear> m_separateQuery;
    Linear m_projection;
    Linear m_attentionOutput;
    AddNorm m_attentionNorm;
    Linear m_intermediate;
    Linear m_output;
    AddNorm m_outputNorm;
    Saved m_saved;
};

// From packed tokens to one vector a sequence.
class Encoder {
public:
    Encoder(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass, const Batch& batch);
    void backward(const Pass& pass, const Batch& batch, at::Tensor gradient);
    bool learns() const { return m_lowestLearningLayer < m_layers.size() || m_embeddings.learns(); }

private:
    Embeddings m_embeddings;
    std::vector<EncoderLayer> m_layers;
    std::size_t m_lowestLearningLayer = 0;  // the backward pass ends here
};

}
