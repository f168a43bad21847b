#pragma once

#include <string>

namespace trainyard {

// Throws InputError, naming the Hugging Face port, if `name` is a folder of Paddle weights or the usual place of one.
void refusePaddleWeights(const std::string& name);

}
