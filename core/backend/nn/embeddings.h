#pragma once

#include "core/backend/nn/elementwise.h"
#include "core/backend/nn/norm.h"

#include <string>
#include <vector>

namespace trainyard::backend {

// The sum of each token's embeddings, then a norm unless they are a decoder's, and dropout. Those are in float32, and
// the result has the pass's activation type.
class Embeddings {
public:
    Embeddings(ParameterStore& store, const LearnerSpec& spec);

    at::Tensor forward(Pass& pass);
    void backward(const Pass& pass, const at::Tensor& gradient);
    bool learns() const;

private:
    enum class Index { Token, Position, Type, Task };
    struct Table {
        std::string name;
        Index index = Index::Token;
        Weight weight;
        at::Tensor rows;
    };

    at::Tensor rowsOf(const Table& table, const BatchTensors& batch) const;

    std::int64_t m_firstPosition;
    std::int64_t m_width;
    std::optional<std::int64_t> m_paddingToken;
    bool m_roundsTokens;
    std::optional<Norm> m_norm;
    DropoutLayer m_dropout;
    std::vector<Table> m_tables;
    Parameter* m_tokenTable = nullptr;
};

}
