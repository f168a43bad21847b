#pragma once

namespace trainyard::backend {

// One step of Adam, with its bias corrections and clipping already worked out.
struct AdamStep {
    float gradientScale = 1;
    float beta1 = 0;
    float beta2 = 0;
    float oneMinusBeta1 = 1;
    float oneMinusBeta2 = 1;
    float epsilon = 0;
    float stepSize = 0;
    float deviationScale = 1;
    float decayFactor = 1;
};

struct TokenLoss {
    float smoothing = 0;
    float gradientScale = 0;  // 0 for no gradient
};

}
