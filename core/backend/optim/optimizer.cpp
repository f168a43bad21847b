#include "core/backend/optim/optimizer.h"

namespace trainyard::backend {
namespace {

std::string momentName(const Parameter& parameter, std::size_t moment) {
    return parameter.name + (moment == 0 ? ".mean" : ".variance");
}

}

Optimizer::Optimizer(const OptimizerSpec& spec, ParameterStore& store) : m_spec(spec) {
    for (auto& parameter : store.all())
        if (parameter.weight.trainable()) m_slots.push_back({.parameter = &parameter});
}

int Optimizer::momentCount() const {
    if (m_spec.kind != OptimizerKind::Sgd) return 2;
    return m_spec.momentum > 0 ? 1 : 0;
}

NamedTensors Optimizer::state() const {
    NamedTensors state;
    for (const auto& slot : m_slots)
        for (std::size_t i = 0; i < slot.moments.size(); ++i)
            state[momentName(*slot.parameter, i)] = exportTensor(slot.moments[i]);
    return state;
}

void Optimizer::setState(const NamedTensors& state) {
    for (const auto& slot : m_slots) {
        for (std::size_t i = 0; i < slot.moments.size(); ++i) {
            const auto name = momentName(*slot.parameter, i);
            if (!state.contains(name)) throw std::invalid_argument("The optimizer's state lacks " + name);
            slot.parameter->restore(slot.moments[i], state.at(name));
        }
    }
}

}
