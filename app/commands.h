#pragma once

#include "app/correct_options.h"
#include "app/exit_code.h"
#include "app/rows_options.h"
#include "app/serve_options.h"
#include "app/terminal.h"
#include "core/curves/series.h"
#include "core/erniekit/erniekit.h"
#include "core/session/session.h"

namespace trainyard::app {

struct Options {
    std::string subject;  // the configuration, run, checkpoint or folder
    std::string paramPath;
    Strings assignments;
    std::string output;
    std::string data;
    Strings texts;
    Strings pairs;
    std::string from;
    std::int64_t moreEpochs = 0;
    std::string split = "valid";
    std::string format;
    std::string quantize;
    std::optional<std::string> system;
    Strings keep;
    std::optional<double> minConfidence;
    bool fileFirst = false;
    bool noProbabilities = false;

    Strings toDelete;
    Strings toPin;
    Strings toUnpin;
    std::string rankBy;
    std::optional<std::string> name;
    std::optional<std::string> note;
    std::optional<std::string> tags;

    std::optional<std::int64_t> listedRows;
    Strings labelNames;

    Strings axes;
    std::int64_t randomTrials = 0;

    std::string secondSubject;
    std::string comparedSplit;
    std::string comparedMetric;
    std::int64_t folds = 0;

    Strings runs;
    Strings metrics;
    Axis axis = Axis::Step;
    std::optional<double> smoothing;
    bool logarithmic = false;
    bool groupSeeds = false;

    Strings hosts;
    Strings sites;

    CorrectOptions correct;
    RowsOptions listing;
    ServeOptions serving;

    bool json = false;
};

// What a command puts on stdout.
struct Reply {
    std::string text;
    ExitCode code = Done;
};

using Command = Reply(const Options&, Terminal&);

Command trainCommand, resumeCommand, checkCommand, referenceCommand, sweepCommand;
Command checkpointsCommand, runsCommand, plotCommand;
Command evaluateCommand, predictCommand, chatCommand, exportCommand, serveCommand;
Command modelsCommand;
Command compareCommand, crossvalCommand;
Command rowsCommand, correctCommand, auditCommand, suggestCommand;
Command ernieKitCommand, coordinateCommand, agentCommand, credentialsCommand;

// Functions that several commands use.
Config configOf(const Options& options);
ErnieKitJob ernieKitJobOf(const Options& options);
Reply replyFor(const RunSummary& run, const Options& options, Terminal& terminal);
RunHooks hooksFor(Terminal& terminal);
Json bestJson(const RunSummary& run);
Json runsJson(const Runs& runs, const Strings& settings);

// Runs a --batch command line, from which --batch itself has been removed.
int runBatch(Strings arguments);
// See completionsOf.
std::string completions(const Strings& words);

}
