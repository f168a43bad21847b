#pragma once

#include "core/base/watcher.h"
#include "core/config/config.h"
#include "core/data/examples.h"

#include <memory>
#include <span>

namespace trainyard {

// A vector for each of some rows.
struct Vectors {
    std::int64_t width = 0;
    std::vector<float> values;  // rows by width

    std::int64_t rows() const { return width == 0 ? 0 : std::ssize(values) / width; }
    std::span<const float> of(std::int64_t row) const { return std::span(values).subspan(row * width, width); }
    Vectors select(std::span<const std::int64_t> which) const;
    void append(std::span<const float> more) { values.insert(values.end(), more.begin(), more.end()); }
};

// Scales it to length 1, unless it is all zeros.
void normalize(std::span<float> vector);

// Gives each row the mean of its tokens' vectors in model.base, which may be a checkpoint, at length 1. It remembers
// them by text, so the audit, the suggestions and the map share one pass, and a correction costs no other.
// Any thread may use it.
class RowEmbedder {
public:
    // Reads nothing: the model is opened by the first call that needs it. A decoder has no such vectors, so the default
    // encoder stands in for it. scratch/tiny knows no words, and gives vectors of hashed words.
    explicit RowEmbedder(const Config& config);
    RowEmbedder(const RowEmbedder&) = delete;
    RowEmbedder& operator=(const RowEmbedder&) = delete;
    ~RowEmbedder();

    // Whether one made for `config` would give the same vectors. It does not wait for other calls.
    bool serves(const Config& config) const;

    // These throw InputError or Stopped. What was computed before a stop is kept.
    Vectors vectorsOf(const Examples& rows, const Watcher& watcher = {});
    Vectors vectorsOf(const Examples& rows, std::span<const std::int64_t> which, const Watcher& watcher = {});
    // Whether model.base has a trained head, so that its vectors may hold the labels of the rows that it trained on.
    bool isFineTuned(const Watcher& watcher = {});

    // How many texts have gone through the model.
    std::int64_t textsRead() const;

private:
    class Cache;

    Config m_config;
    std::unique_ptr<Cache> m_cache;
};

// At most `most` of the rows, ascending. A row's text decides whether it is among them, so adding, dropping or
// reordering rows hardly changes the sample, and its vectors are known already.
std::vector<std::int64_t> sampleOfRows(const Examples& rows, std::int64_t most, std::int64_t seed);

}
