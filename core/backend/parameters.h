#pragma once

#include "core/backend/kernels/kernels.h"
#include "core/backend/learner.h"

#include <deque>

namespace trainyard::backend {

// Decides a parameter's random start, and whether weight decay applies.
enum class Role { Matrix, TokenTable, Bias, Gain, AdapterDown, AdapterUp };

struct Parameter {
    std::string name;
    Role role = Role::Matrix;
    Weight weight;
    std::vector<std::uint8_t> usedRows;  // see UsedRows; filled only for a trainable TokenTable

    bool decays() const { return role != Role::Bias && role != Role::Gain; }
    // Zeros of its shape. A token table's take memory only for the rows that come to be written.
    at::Tensor zeros() const;
    // Fills its gradient or one of its optimizer moments from a saved copy.
    void restore(const at::Tensor& target, const TensorData& saved);
};

class ParameterStore {
public:
    ParameterStore(const LearnerSpec& spec, WeightSource source);

    // Makes one parameter of `shape` for each name, stacked in one tensor so that one product serves them all.
    Weight add(const std::vector<std::string>& names, const Shape& shape, Role role, bool trainable);
    Parameter& at(const std::string& name);
    std::deque<Parameter>& all() { return m_parameters; }
    const std::deque<Parameter>& all() const { return m_parameters; }
    // Lets go of the weights file once the model is built.
    void releaseSource() { m_source = nullptr; }

private:
    void initialize(const Parameter& parameter) const;

    at::Device m_device;
    std::uint64_t m_seed;
    double m_deviation;
    WeightSource m_source;
    std::deque<Parameter> m_parameters;
};

ParameterInfo describe(const Parameter& parameter);
TensorData exportTensor(const at::Tensor& tensor);
// Throws, naming the tensor, if the shapes differ.
void importTensor(const at::Tensor& target, const TensorData& source, const std::string& name);

}
