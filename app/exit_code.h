#pragma once

namespace trainyard::app {

enum ExitCode { Done = 0, FailedWhileRunning = 1, BadInput = 2, StoppedByUser = 130 };

}
