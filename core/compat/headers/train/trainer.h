#include "core/train/party.h"
