#pragma once

// Each object file that calls std::format would compile the formatting of every built-in type, which takes about two
// seconds. The precompiled headers include this file, so that only format_instantiation.cpp does.

#include <format>

// The class is a detail of GCC's library, so it is named only for the version that ./dev installs.
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE == 15 && !defined(__clang__)
#define TRAINYARD_FORMAT_SCANNER std::__format::_Formatting_scanner<std::__format::_Sink_iter<char>, char>
extern template class TRAINYARD_FORMAT_SCANNER;
#endif
