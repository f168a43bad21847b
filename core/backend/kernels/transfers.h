#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

// Copies between the host and a device that make neither wait for the other.
namespace trainyard::backend {

// Gathers arrays, and sends them to the device in one copy.
class Upload {
public:
    explicit Upload(at::Device device) : m_device(device) {}

    // `target` has the values once `send` has been called, and has to stay where it is until then.
    template <typename Number>
    void add(const std::vector<Number>& values, at::Tensor& target) {
        addBytes(std::as_bytes(std::span(values)), c10::CppTypeToScalarType<Number>::value, target);
    }
    void send();

private:
    struct Array {
        std::int64_t first = 0;
        std::int64_t bytes = 0;
        at::ScalarType type = at::kLong;
        at::Tensor* target = nullptr;
    };

    void addBytes(std::span<const std::byte> bytes, at::ScalarType type, at::Tensor& target);

    at::Device m_device;
    std::vector<std::byte> m_bytes;
    std::vector<Array> m_arrays;
};

// An upload of one array.
at::Tensor uploaded(const std::vector<std::int64_t>& values, at::Device device);

// Starts copying the tensors to the host. The function gives the copies, and waits only for the work queued before
// them.
std::function<std::vector<at::Tensor>()> startDownload(std::vector<at::Tensor> tensors);

}
