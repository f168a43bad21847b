#pragma once

#include "app/terminal.h"

namespace trainyard::app {

enum ExitCode { Done = 0, FailedWhileRunning = 1, BadInput = 2, StoppedByUser = 130 };

struct Options {
    std::string subject;  // the configuration, run, checkpoint or folder
    Strings assignments;
    std::string output;
    std::string data;
    Strings texts;
    Strings pairs;
    std::string from;
    std::int64_t moreEpochs = 0;
    std::string toDelete;
    bool json = false;
};

// What a command puts on stdout.
struct Reply {
    std::string text;
    ExitCode code = Done;
};

using Command = Reply(const Options&, Terminal&);

Command trainCommand, resumeCommand, checkCommand, checkpointsCommand, runsCommand, referenceCommand;
Command evaluateCommand, predictCommand, exportCommand;

// Runs a --batch command line, from which --batch itself has been removed.
int runBatch(Strings arguments);

}
