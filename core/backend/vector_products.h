#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trainyard {

// The dot product of each row of `left` with each row of `right`, as left's rows by right's. It runs on the CPU.
std::vector<float> dotProducts(std::span<const float> left, std::span<const float> right, std::int64_t width);

}
