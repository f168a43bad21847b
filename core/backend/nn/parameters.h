#pragma once

#include "core/backend/learner.h"
#include "core/backend/nn/flat_parameters.h"

#include <deque>

namespace trainyard::backend {

// Decides a parameter's random start, and whether weight decay applies.
enum class Role { Matrix, TokenTable, Bias, Gain, AdapterDown, AdapterUp };

struct Parameter {
    std::string name;
    Role role = Role::Matrix;
    Weight weight;
    std::vector<std::uint8_t> usedRows;     // see UsedRows; filled only for a trainable TokenTable
    std::vector<std::uint8_t> touchedRows;  // the same, since the ranks last summed an update's gradients
    // Of a frozen matrix (frozen_matrix.h): how it is held, and the tensor that it was made from.
    Quantization quantization = Quantization::None;
    std::optional<TensorData> given;
    bool inHead = false;

    TensorData exported() const;
    // Throws, naming the tensor, if the shapes differ.
    void assign(const TensorData& value);
    void touch(std::int64_t row);
    // For a table all of whose rows get a gradient.
    void useAllRows();
    bool decays() const { return role != Role::Bias && role != Role::Gain; }
    // Zeros of its shape. For a token table, a row takes memory only once it is written.
    at::Tensor zeros() const;
    // Fills its gradient or one of its optimizer moments from a saved copy.
    void restore(const at::Tensor& target, const TensorData& saved);
};

// The gradients of neighbouring parameters in one piece, which ranks can sum in one go.
struct Bucket {
    at::Tensor memory;
    std::int64_t used = 0;
    std::size_t firstParameter = 0;

    at::Tensor gradients() const { return memory.narrow(0, 0, used); }
};

struct StackedPart {
    std::string name;
    std::int64_t rows = 0;
};

class ParameterStore {
public:
    // With `flatSizes`, the trainable parameters are FlatParameters.
    ParameterStore(const LearnerSpec& spec, WeightSource source, const std::optional<GroupSizes>& flatSizes = {});
    // A store that takes no memory and reads no weights. Building a model in it tells its trainableSizes.
    static ParameterStore forMeasuring(LearnerSpec spec);

    Weight add(const std::string& name, const Shape& shape, Role role, bool trainable);
    // Makes one parameter for each part, all stacked in one tensor so that one product computes them together.
    Weight addStacked(const std::vector<StackedPart>& parts, const Shape& rowShape, Role role, bool trainable);
    // A matrix that stays in the type that it is given in, or is quantized.
    Weight addFrozen(const std::string& name, const Shape& shape, Quantization quantization);
    Parameter& at(const std::string& name);
    std::deque<Parameter>& all() { return m_parameters; }
    const std::deque<Parameter>& all() const { return m_parameters; }
    // Every gradient but the token table's is in one of these.
    const std::vector<Bucket>& buckets() const { return m_buckets; }
    const std::optional<FlatParameters>& flat() const { return m_flat; }
    const GroupSizes& trainableSizes() const { return m_trainableSizes; }
    at::Device device() const { return m_device; }
    // Frees the weights file once the model is built.
    void releaseSource() { m_source = nullptr; }

private:
    TensorData startingValue(const Parameter& parameter) const;
    Weight newWeight(const Parameter& kind, const Shape& shape, bool trainable);
    Weight newFlatWeight(ParameterGroup group, const Shape& shape);
    at::Tensor newGradient(const Shape& shape);

    at::Device m_device;
    std::uint64_t m_seed;
    double m_deviation;
    std::string m_headPrefix;
    WeightSource m_source;
    GroupSizes m_trainableSizes;
    std::optional<FlatParameters> m_flat;
    std::deque<Parameter> m_parameters;
    std::vector<Bucket> m_buckets;
};

ParameterInfo describe(const Parameter& parameter);
TensorData exportTensor(const at::Tensor& tensor);
// Throws, naming the tensor, if the shapes differ.
void importTensor(const at::Tensor& target, const TensorData& source, const std::string& name);

}
