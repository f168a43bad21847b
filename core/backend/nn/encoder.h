#pragma once

#include "core/backend/nn/layers.h"

namespace trainyard::backend {

class Embeddings {
public:
    Embeddings(const Builder& builder, const EncoderSpec& spec, bool trainsTypes);

    at::Tensor forward(Pass& pass, const Batch& batch);
    void backward(const Pass& pass, const Batch& batch, const at::Tensor& gradient);
    bool learns() const { return m_learns; }

private:
    enum class Index { Token, Position, Type, Task };
    struct Table {
        std::string name;
        Index index = Index::Token;
        Weight weight;
        at::Tensor rows;
    };

    std::vector<std::int64_t> rowsOf(Index index, const Batch& batch) const;

    bool m_learns;
    std::vector<Table> m_tables;
    Parameter* m_tokenTable = nullptr;
    AddNorm m_norm;
    std::int64_t m_firstPosition;
    double m_rate;
    Dropout m_dropout;
};

class EncoderLayer {
public:
    // The last layer computes only the rows that the head reads.
    EncoderLayer(const Builder& builder, const EncoderSpec& spec, bool outputsOnly);

    at::Tensor forward(Pass& pass, const Batch& batch, const at::Tensor& input);
    at::Tensor backward(const Pass& pass, const Batch& batch, const at::Tensor& gradient, bool wantsInputGradient);
    // See Encoder::extend.
    at::Tensor extend(Pass& pass, const at::Tensor& input, const at::Tensor& cache, std::int64_t firstRow,
                      RowLists seen);
    bool learns() const { return m_learns; }
    std::size_t firstParameter() const { return m_firstParameter; }

private:
    struct Saved {
        at::Tensor outputRows;
        Projections projections;
        at::Tensor probabilities;
        Dropout dropout;
        at::Tensor slope;
    };

    AttentionLayout layoutOf(const Batch& batch) const;
    Projections split(const at::Tensor& projected, const at::Tensor& separateQuery) const;
    at::Tensor afterAttention(Pass& pass, const at::Tensor& context, const at::Tensor& residual);

    EncoderSpec m_spec;
    std::size_t m_firstParameter;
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

// From packed tokens to the vectors that the head reads.
class Encoder {
public:
    Encoder(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass, const Batch& batch);
    void backward(const Pass& pass, const Batch& batch, at::Tensor gradient);
    // Runs new tokens, of which the second half are queries, against earlier keys and values. Their own go into
    // each layer's cache from `firstRow` on. Returns the queries' vectors.
    at::Tensor extend(Pass& pass, const Batch& batch, const std::vector<at::Tensor>& caches, std::int64_t firstRow,
                      RowLists seen);
    bool learns() const { return m_lowestLearningLayer < m_layers.size() || m_embeddings.learns(); }

private:
    Embeddings m_embeddings;
    std::vector<EncoderLayer> m_layers;
    std::size_t m_lowestLearningLayer = 0;  // the backward pass ends here
};

}
