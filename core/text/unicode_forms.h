#pragma once

#include "core/text/aligned_text.h"

namespace trainyard {

enum class UnicodeForm { Nfc, Nfd, Nfkc, Nfkd };

void toUnicodeForm(AlignedText& text, UnicodeForm form);

}
