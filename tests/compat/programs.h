#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

// Each works in an empty folder, and throws if a check fails.
void useRenamedThings(const std::filesystem::path& folder);
void trainAndPredict(const std::filesystem::path& folder);
void useFederation(const std::filesystem::path& folder);

// Writes 24 training rows and 6 validation rows of three easy labels, and returns their configuration file.
std::filesystem::path writeProject(const std::filesystem::path& folder);

inline void check(bool holds, const char* condition, int line) {
    if (!holds) throw std::runtime_error("line " + std::to_string(line) + ": " + condition);
}

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)
