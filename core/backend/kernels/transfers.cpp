#include "core/backend/kernels/transfers.h"

#include "core/backend/kernels/cpu/packing.h"

#include <ATen/ops/empty.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace trainyard::backend {

void Upload::addBytes(std::span<const std::byte> bytes, at::ScalarType type, at::Tensor& target) {
    if (m_device.is_cpu()) {
        target = at::empty({static_cast<std::int64_t>(bytes.size() / c10::elementSize(type))}, type);
        std::ranges::copy(bytes, static_cast<std::byte*>(target.data_ptr()));
        return;
    }
    constexpr std::int64_t alignment = 16;
    m_arrays.push_back({std::ssize(m_bytes), std::ssize(bytes), type, &target});
    m_bytes.insert(m_bytes.end(), bytes.begin(), bytes.end());
    m_bytes.resize(roundedUp(std::ssize(m_bytes), alignment));
}

void Upload::send() {
    if (m_arrays.empty()) return;
    // Only a copy from pinned memory returns at once. LibTorch keeps that memory until the copy is done.
    const auto pinned = at::empty({std::ssize(m_bytes)}, at::dtype(at::kByte).pinned_memory(true));
    std::ranges::copy(std::exchange(m_bytes, {}), static_cast<std::byte*>(pinned.data_ptr()));
    const auto all = pinned.to(m_device, at::kByte, /*non_blocking=*/true);
    for (const auto& [first, bytes, type, target] : std::exchange(m_arrays, {}))
        *target = all.narrow(0, first, bytes).view(type);
}

at::Tensor uploaded(const std::vector<std::int64_t>& values, at::Device device) {
    at::Tensor tensor;
    Upload upload(device);
    upload.add(values, tensor);
    upload.send();
    return tensor;
}

std::function<std::vector<at::Tensor>()> startDownload(std::vector<at::Tensor> tensors) {
    const auto device = tensors.front().device();
    if (device.is_cpu()) return [tensors = std::move(tensors)] { return tensors; };
    for (auto& tensor : tensors)
        if (tensor.defined())
            tensor = at::empty(tensor.sizes(), at::dtype(tensor.dtype()).pinned_memory(true))
                         .copy_(tensor.contiguous(), /*non_blocking=*/true);
    const auto copied = std::make_shared<c10::Event>(device.type());
    copied->record(c10::impl::VirtualGuardImpl(device.type()).getStream(device));
    return [copied, tensors = std::move(tensors)] {
        copied->synchronize();
        return tensors;
    };
}

}
