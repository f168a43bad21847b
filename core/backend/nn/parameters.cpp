#include "core/backend/nn/parameters.h"

#include "core/backend/kernels/cpu/packing.h"
#include "core/backend/kernels/frozen_matrix.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>
#include <cstdlib>

namespace trainyard::backend {
namespace {

constexpr std::int64_t bucketFloats = 2 << 20;

ParameterGroup groupOf(const Parameter& parameter) {
    using enum ParameterGroup;
    if (parameter.role == Role::TokenTable) return TokenTable;
    if (parameter.decays()) return parameter.inHead ? HeadMatrices : Matrices;
    return parameter.inHead ? HeadVectors : Vectors;
}

void checkShape(const TensorData& given, const Shape& needed, const std::string& name) {
    if (given.shape != needed)
        throw std::invalid_argument(name + " has the shape " + shapeText(given.shape) + ", but the model needs " +
                                    shapeText(needed));
}

}

TensorData Parameter::exported() const { return given ? *given : exportTensor(weight.value); }

void Parameter::assign(const TensorData& value) {
    if (!given) {
        importTensor(weight.value, value, name);
        return;
    }
    checkShape(value, given->shape, name);
    given = value.owner ? value : makeTensor(value.shape, toFloats(value));
    // The modules hold the same tensor, so they see the new memory and type too.
    weight.value.set_data(makeFrozenMatrix(*given, quantization).to(weight.value.device()));
}

at::Tensor Parameter::zeros() const {
    if (role != Role::TokenTable || !weight.value.is_cpu()) return at::zeros_like(weight.value);
    void* memory = std::calloc(weight.value.numel(), sizeof(float));  // pages appear when first written
    if (!memory) throw std::bad_alloc();
    return at::from_blob(memory, weight.value.sizes(), [](void* block) { std::free(block); }, at::kFloat);
}

void Parameter::touch(std::int64_t row) {
    if (!usedRows.empty()) usedRows[row] = touchedRows[row] = 1;
}

void Parameter::useAllRows() {
    usedRows.clear();
    touchedRows.clear();
}

void Parameter::restore(const at::Tensor& target, const TensorData& saved) {
    importTensor(target, saved, name);
    if (usedRows.empty()) return;
    const auto nonZero = target.ne(0).any(1).cpu();
    for (std::int64_t row = 0; row < std::ssize(usedRows); ++row)
        if (nonZero.const_data_ptr<bool>()[row]) touch(row);
}

ParameterStore::ParameterStore(const LearnerSpec& spec, WeightSource source, const std::optional<GroupSizes>& flatSizes)
    : m_device(spec.compute.device), m_seed(spec.seed), m_deviation(spec.encoder.initialDeviation),
      m_headPrefix((spec.infilling ? "writer" : spec.head.name) + "."), m_source(std::move(source)) {
    if (!flatSizes) return;
    m_flat.emplace(*flatSizes, m_device);
    // The groups after the blocks' matrices are small, or have a part of every layer. So they are summed last, as one.
    const auto rest = m_flat->all().gradient.slice(0, m_flat->rangeOf(ParameterGroup::HeadMatrices).first);
    if (rest.numel() > 0) m_buckets.push_back({.memory = rest, .used = rest.numel()});
}

ParameterStore ParameterStore::forMeasuring(LearnerSpec spec) {
    spec.compute.device = "meta";
    return {spec, nullptr};
}

Weight ParameterStore::add(const std::string& name, const Shape& shape, Role role, bool trainable) {
    return addStacked({{name, shape[0]}}, Shape(shape.begin() + 1, shape.end()), role, trainable);
}

Weight ParameterStore::addStacked(const std::vector<StackedPart>& parts, const Shape& rowShape, Role role,
                                  bool trainable) {
    Shape stackedShape{0};
    for (const auto& part : parts) stackedShape[0] += part.rows;
    stackedShape.insert(stackedShape.end(), rowShape.begin(), rowShape.end());
    const Parameter kind{.role = role, .inHead = parts.front().name.starts_with(m_headPrefix)};
    const auto stacked = newWeight(kind, stackedShape, trainable);
    std::int64_t firstRow = 0;
    for (const auto& part : parts) {
        const auto rowsOf = [&](const at::Tensor& whole) {
            return whole.defined() ? whole.narrow(0, firstRow, part.rows) : whole;
        };
        auto& parameter = m_parameters.emplace_back(kind);
        parameter.name = part.name;
        parameter.weight = {rowsOf(stacked.value), rowsOf(stacked.gradient)};
        if (trainable && role == Role::TokenTable)
            parameter.usedRows = parameter.touchedRows = std::vector<std::uint8_t>(part.rows);
        if (!m_device.is_meta()) parameter.assign(startingValue(parameter));
        firstRow += part.rows;
    }
    return stacked;
}

Weight ParameterStore::addFrozen(const std::string& name, const Shape& shape, Quantization quantization) {
    auto& parameter =
        m_parameters.emplace_back(Parameter{.name = name,
                                            .weight = {.value = at::empty({0}, at::TensorOptions(m_device))},
                                            .quantization = quantization,
                                            .given = TensorData{.shape = shape}});
    if (!m_device.is_meta()) parameter.assign(startingValue(parameter));
    return parameter.weight;
}

Weight ParameterStore::newWeight(const Parameter& kind, const Shape& shape, bool trainable) {
    if (trainable) m_trainableSizes.add(groupOf(kind), shape);
    if (trainable && m_flat) return newFlatWeight(groupOf(kind), shape);
    auto whole = kind;
    whole.weight.value = at::empty(shape, at::TensorOptions(m_device));
    if (trainable) whole.weight.gradient = kind.role == Role::TokenTable ? whole.zeros() : newGradient(shape);
    return whole.weight;
}

Weight ParameterStore::newFlatWeight(ParameterGroup group, const Shape& shape) {
    auto weight = m_flat->take(group, shape);
    if (group != ParameterGroup::Matrices) return weight;
    const auto first = weight.gradient.storage_offset();
    if (first == m_flat->rangeOf(group).first || m_buckets.back().used >= bucketFloats)
        m_buckets.push_back({.memory = m_flat->all().gradient.slice(0, first), .firstParameter = m_parameters.size()});
    auto& bucket = m_buckets.back();
    bucket.used = first + weight.gradient.numel() - bucket.memory.storage_offset();
    return weight;
}

at::Tensor ParameterStore::newGradient(const Shape& shape) {
    constexpr std::int64_t cacheLine = 16;
    const auto count = elementCount(shape);
    const auto room = roundedUp(count, cacheLine);
    if (m_buckets.empty() || m_buckets.back().used + room > m_buckets.back().memory.numel())
        m_buckets.push_back(
            {.memory = at::empty({std::max(room + room / 64, bucketFloats)}, at::TensorOptions(m_device)),
             .firstParameter = m_parameters.size()});
    auto& bucket = m_buckets.back();
    const auto gradient = bucket.memory.narrow(0, bucket.used, room).zero_();
    bucket.used += room;
    return gradient.narrow(0, 0, count).view(shape);
}

Parameter& ParameterStore::at(const std::string& name) {
    const auto found = std::ranges::find(m_parameters, name, &Parameter::name);
    if (found == m_parameters.end()) throw std::invalid_argument("The model has no tensor named " + name);
    return *found;
}

TensorData ParameterStore::startingValue(const Parameter& parameter) const {
    const auto info = describe(parameter);
    if (auto given = m_source(info)) return std::move(*given);
    // Seeded by name, so that a tensor starts the same whatever else the model holds.
    std::uint64_t key = m_seed;
    for (const unsigned char letter : parameter.name) key = mixKey(key, letter);
    const auto generator = at::detail::createCPUGenerator(key);
    const auto start = at::empty(info.shape);
    const double bound = 1 / std::sqrt(static_cast<double>(info.shape.back()));
    switch (parameter.role) {
    case Role::Matrix:
    case Role::TokenTable: start.normal_(0, m_deviation, generator); break;
    case Role::AdapterDown: start.uniform_(-bound, bound, generator); break;
    case Role::Gain: start.fill_(1); break;
    case Role::Bias:
    case Role::AdapterUp: start.zero_(); break;
    }
    return exportTensor(start);
}

ParameterInfo describe(const Parameter& parameter) {
    return {parameter.name, parameter.given ? parameter.given->shape : parameter.weight.value.sizes().vec(),
            parameter.weight.trainable()};
}

TensorData exportTensor(const at::Tensor& tensor) {
    const auto owner = std::make_shared<const at::Tensor>(tensor.cpu().contiguous());
    return {.shape = owner->sizes().vec(), .bytes = owner->const_data_ptr(), .owner = owner};
}

void importTensor(const at::Tensor& target, const TensorData& source, const std::string& name) {
    checkShape(source, target.sizes().vec(), name);
    const bool direct = source.type == ElementType::Float32 && std::bit_cast<std::uintptr_t>(source.bytes) % 4 == 0;
    const auto floats = direct ? source : makeTensor(source.shape, toFloats(source));
    target.copy_(at::from_blob(const_cast<void*>(floats.bytes), floats.shape, at::kFloat));
}

}
