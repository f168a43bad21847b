#pragma once

namespace trainyard {

const char* version();

}
