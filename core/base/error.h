#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace trainyard {

// The parts stay separate, so that the form and the terminal can each lay them out.
struct Problem {
    std::filesystem::path file;
    std::int64_t line = 0;  // from 1; 0 if there is none
    std::string key;        // the configuration field at fault, if any
    std::string cause;
    std::string remedy;
};

// "file:line: cause. remedy."
std::string describe(const Problem& problem);

// Something failed while running.
class Error : public std::runtime_error {
public:
    explicit Error(Problem problem) : std::runtime_error(describe(problem)), m_problem(std::move(problem)) {}
    const Problem& problem() const { return m_problem; }

private:
    Problem m_problem;
};

// The user's command, configuration, data or model is at fault.
class InputError : public Error {
public:
    using Error::Error;
};

class Stopped : public std::runtime_error {
public:
    Stopped() : std::runtime_error("Stopped") {}
};

Problem problemOf(const std::exception& error);

}
