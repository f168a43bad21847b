#include "core/federation/round_book.h"
