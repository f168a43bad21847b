#pragma once

#include "core/base/error.h"
#include "core/base/json.h"

// Carries an exception from one process to another.
namespace trainyard {

inline Json failureOf(const std::exception& error) {
    const auto problem = problemOf(error);
    return {{"stopped", dynamic_cast<const Stopped*>(&error) != nullptr},
            {"input", dynamic_cast<const InputError*>(&error) != nullptr},
            {"file", problem.file.string()},
            {"line", problem.line},
            {"key", problem.key},
            {"cause", problem.cause},
            {"remedy", problem.remedy}};
}

[[noreturn]] inline void throwFailure(const Json& failure) {
    if (failure.at("stopped") == true) throw Stopped();
    const Problem problem{failure.at("file").get<std::string>(), failure.at("line"), failure.at("key"),
                          failure.at("cause"), failure.at("remedy")};
    if (failure.at("input") == true) throw InputError(problem);
    throw Error(problem);
}

}
