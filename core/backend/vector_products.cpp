#include "core/backend/vector_products.h"

#include "core/backend/kernels/kernels.h"

#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>

namespace trainyard {

std::vector<float> dotProducts(std::span<const float> left, std::span<const float> right, std::int64_t width) {
    if (left.empty() || right.empty()) return {};
    static const auto kernels = backend::makeCpuKernels();
    const c10::InferenceMode noAutograd;
    const auto viewOf = [](std::span<const float> values, std::int64_t columns) {
        return at::from_blob(const_cast<float*>(values.data()), {std::ssize(values) / columns, columns}, at::kFloat);
    };
    const auto columns = std::ssize(right) / width;
    std::vector<float> products(std::ssize(left) / width * columns);
    kernels->multiply(viewOf(products, columns), viewOf(left, width), viewOf(right, width).t(), {}, false);
    return products;
}

}
