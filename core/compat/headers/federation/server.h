#include "core/federation/roster.h"
#include "core/federation/round_book.h"
