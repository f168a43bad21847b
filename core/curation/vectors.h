#pragma once

#include "core/base/watcher.h"
#include "core/config/config.h"
#include "core/data/examples.h"

#include <algorithm>
#include <memory>
#include <span>

namespace trainyard {

// A vector for each of some rows.
struct Vectors {
    std::int64_t width = 0;
    std::vector<float> values;  // rows by width

    std::int64_t rows() const { return width == 0 ? 0 : std::ssize(values) / width; }
    std::span<const float> of(std::int64_t row) const { return std::span(values).subspan(row * width, width); }
    std::span<float> of(std::int64_t row) { return std::span(values).subspan(row * width, width); }
    // Up to `count` rows from `first` on.
    std::span<const float> part(std::int64_t first, std::int64_t count) const {
        return std::span(values).subspan(first * width, std::min(count, rows() - first) * width);
    }
    Vectors select(std::span<const std::int64_t> which) const;
    void append(std::span<const float> more) { values.insert(values.end(), more.begin(), more.end()); }
};

// Scales it to length 1, unless it is all zeros.
void normalize(std::span<float> vector);
std::vector<float> centreOf(const Vectors& vectors);
// Each less `centre`, at length 1. An encoder's vectors share a direction, which would make them all look alike.
Vectors centred(Vectors vectors, std::span<const float> centre);

// Gives each row the mean of its tokens' vectors in model.base, which may be a checkpoint, at length 1. It remembers
// them by text, so the audit, the suggestions and the map share one pass, and a correction costs no other.
// Any thread may use it.
class RowEmbedder {
public:
    // Reads nothing: the model is opened by the first call that needs it. A decoder has no such vectors, so the default
    // encoder stands in for it. scratch/tiny knows no words, and gives vectors of hashed words.
    explicit RowEmbedder(Config config);
    RowEmbedder(const RowEmbedder&) = delete;
    RowEmbedder& operator=(const RowEmbedder&) = delete;
    ~RowEmbedder();

    // Whether one made for `config` would give the same vectors. It does not wait for other calls.
    bool serves(const Config& config) const;

    // These throw InputError or Stopped. What was computed before a stop is kept. If the first row is a pair, all are
    // read as pairs.
    Vectors vectorsOf(const Examples& rows, const Watcher& watcher = {});
    Vectors vectorsOf(const Examples& rows, std::span<const std::int64_t> which, const Watcher& watcher = {});
    // Whether model.base has a trained head, so that its vectors may hold the labels of the rows that it trained on.
    bool isFineTuned(const Watcher& watcher = {});
    // That the model hardly knows the script of these rows, if so.
    Strings warningsAbout(const Examples& rows, const Watcher& watcher = {});

    // How many texts have gone through the model.
    std::int64_t textsRead() const;

private:
    class Cache;

    Config m_config;
    std::unique_ptr<Cache> m_cache;
};

}
