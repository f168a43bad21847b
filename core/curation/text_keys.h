#pragma once

#include "core/base/watcher.h"
#include "core/data/examples.h"

#include <span>

// Knows rows by their texts and not by their places, so that adding, dropping or reordering rows changes little else.
namespace trainyard {

using TextKey = std::uint64_t;

// The same on every machine.
TextKey keyOfText(std::string_view text);
// Rows that repeat each other have the same key. The seed decides the keys' order. Throws Stopped.
std::vector<TextKey> keysOf(const Examples& rows, std::int64_t seed, const Watcher& watcher);

// The `most` of `rows` with the lowest keys, ascending.
std::vector<std::int64_t> sampleByKey(std::vector<std::int64_t> rows, std::span<const TextKey> keys, std::int64_t most);

}
