#include "app/commands.h"
#include "app/completion.h"
#include "core/base/platform.h"
#include "core/cluster/launched_group.h"
#include "core/config/example.h"
#include "core/session/ranks.h"
#include "core/tasks/reading_choices.h"

#include <CLI/CLI.hpp>

#include <cmath>
#include <cstdlib>
#include <iostream>

namespace trainyard::app {
namespace {

// CLI::Range lets NaN through, since that is neither below nor above any bound.
CLI::Validator numberBetween(double low, double high) {
    const CLI::Range range(low, high);
    const auto check = [range](std::string& text) {
        return std::isnan(std::strtod(text.c_str(), nullptr)) ? "Value " + text + " is not a number" : range(text);
    };
    return {check, range.get_description()};
}

class CommandLine {
public:
    CommandLine() {
        m_app.add_flag("--json", m_options.json, "Put one JSON value on stdout");
        m_app.require_subcommand(1);
        m_app.footer("With no command, it trains: trainyard --batch DATA_FILE, or CONFIG.\nBuilt-in examples: " +
                     join(exampleNames(), " ") +
                     "\nExit codes: 0 done, 1 failed while running, 2 bad usage, configuration or data, 130 stopped.");
        const auto* checkpoint = "A checkpoint folder, a run for its best one, or a hub model";

        auto* train = withConfig(add("train", trainCommand, "Train a model"));
        train->add_option("--output", m_options.output, "The run folder (default: runs/<name>-<time>)");
        withConfig(add("check", checkCommand, "Read the configuration, data and model; train nothing"));

        auto* resume = withSet(add("resume", resumeCommand, "Go on with a run", "RUN", "A run folder"));
        resume->add_option("--from", m_options.from, "A checkpoint's name (default: the newest resumable one)");
        resume->add_option("--more-epochs", m_options.moreEpochs, "Train this many epochs more")
            ->check(CLI::Range(1, 1'000'000));

        auto* evaluate =
            withSet(add("evaluate", evaluateCommand, "Score a model on labelled data", "CHECKPOINT", checkpoint));
        auto* data = evaluate->add_option("--data", m_options.data, "A file laid out like the training data");
        evaluate->add_option("--split", m_options.split, "Without --data: which of its run's held-out rows")
            ->check(CLI::IsMember({"valid", "test"}))
            ->excludes(data);

        auto* predict = withSet(
            add("predict", predictCommand, "Label or embed texts, or write from them", "CHECKPOINT", checkpoint));
        addPredictionColumns(predict, predict->add_option("--data", m_options.data, "A data file"));
        predict->add_option("--text", m_options.texts, "A text; may be repeated")->allow_extra_args(false);
        predict->add_option("--text-pair", m_options.pairs, "The second text of a pair")->allow_extra_args(false);
        predict->add_option(
            "--output", m_options.output,
            "A .csv, .tsv, .jsonl, .json, .parquet or .xlsx file, or .npy for vectors (default: stdout)");

        withSet(add("chat", chatCommand, "Talk with a chat model, a line of stdin a turn", "CHECKPOINT", checkpoint))
            ->add_option("--system", m_options.system, "The system prompt (default: the one that it was trained with)");

        addExportCommand(checkpoint);
        addServeCommand(checkpoint);

        auto* sweep = withSet(add("sweep", sweepCommand, "Train a run for each choice of settings, and rank them",
                                  "CONFIG", "A YAML file or example; or a folder of runs, to go on with its queue"));
        repeatable(sweep, "--vary", m_options.axes, "Values to try: a,b,c or low..high")->type_name("KEY=VALUES");
        sweep->add_option("--random", m_options.randomTrials, "Draw this many choices instead of trying all")
            ->check(CLI::Range(1, 1'000'000));
        sweep->add_option("--output", m_options.output, "The folder for its runs (default: runs)");

        addCurationCommands();
        addComparingCommands();
        addRowsCommand();
        addCorrectCommand();
        addWorkspaceCommands();
        addFederationCommands();
        withSet(add("models", modelsCommand, "List base models with their size, languages and speed on this machine"));
        add("reference", referenceCommand, "Print every configuration key, as Markdown");
    }

    // Returns an exit code if there is no command to run, as after --help or a usage error.
    std::optional<int> parse(Strings arguments) {
        const auto first = std::ranges::find_if(arguments, [](const std::string& word) { return word != "--json"; });
        if (first != arguments.end() && !m_commands.contains(*first) && *first != "--help" && *first != "-h")
            arguments.insert(first, "train");
        std::ranges::reverse(arguments);  // CLI11 expects them in reverse order
        try {
            m_app.parse(arguments);
            return std::nullopt;
        } catch (const CLI::ParseError& error) {
            return m_app.exit(error) == 0 ? Done : BadInput;
        }
    }

    const CLI::App& parser() const { return m_app; }
    const Options& options() const { return m_options; }
    Command* command() const { return m_commands.at(m_app.get_subcommands().front()->get_name()); }

private:
    CLI::App* add(const std::string& name, Command* command, const std::string& purpose,
                  const std::string& subject = "", const std::string& subjectHelp = "") {
        m_commands[name] = command;
        auto* parser = m_app.add_subcommand(name, purpose)->fallthrough();
        if (!subject.empty()) parser->add_option(subject, m_options.subject, subjectHelp)->required();
        return parser;
    }

    CLI::App* withConfig(CLI::App* parser) {
        parser->add_option("CONFIG", m_options.subject, "A data file, a YAML file, or example");
        parser->add_option("--param_path", m_options.paramPath, "An ERNIE-kit configuration, in place of CONFIG");
        return withSet(parser);
    }

    void addPredictionColumns(CLI::App* predict, CLI::Option* data) {
        repeatable(predict, "--keep", m_options.keep, "Add these columns of the file, and the confidence")
            ->type_name("all|COLUMN,...")
            ->needs(data);
        predict->add_option("--min-confidence", m_options.minConfidence, "Mark the rows below this as unsure")
            ->check(numberBetween(0, 1));
        predict->add_flag("--file-first", m_options.fileFirst, "Put the file's columns first, under their own names")
            ->needs(data);
        predict->add_flag("--no-probabilities", m_options.noProbabilities, "Leave out each label's probability")
            ->needs(data);
    }

    void addExportCommand(const std::string& checkpoint) {
        auto* parser = withSet(
            add("export", exportCommand, "Write a model with its card, or a run's curves", "CHECKPOINT", checkpoint));
        parser->add_option("--output", m_options.output, "A new folder, or a new .gguf file")->required();
        parser
            ->add_option("--format", m_options.format,
                         "transformers, peft for only the adapter, onnx, gguf, or tensorboard for the curves "
                         "(default: by the output's name)")
            ->type_name("TEXT:{transformers,peft,onnx,gguf,tensorboard}");
        parser->add_option("--quantize", m_options.quantize, "For onnx: int8. For gguf: q8_0 or q4_k_m (default: f16)")
            ->type_name("TEXT:{int8,q8_0,q4_k_m}");
        parser->add_option("--data", m_options.data,
                           "A labelled file to score a quantized export on (default: the validation rows)");
        parser
            ->add_option("--min-confidence", m_options.minConfidence,
                         "Have the export mark answers below this as unsure")
            ->check(numberBetween(0, 1));
    }

    void addServeCommand(const std::string& checkpoint) {
        auto& [server, tokenFile] = m_options.serving;
        auto* parser = withSet(
            add("serve", serveCommand, "Answer requests over HTTP until it is stopped", "CHECKPOINT", checkpoint));
        parser->add_option("--host", server.host, "The address to listen on (default: 127.0.0.1). Others need a token");
        parser->add_option("--port", server.port, "0 takes any that is free (default: 8080)")
            ->check(CLI::Range(0, 65'535));
        parser->add_option("--token-file", tokenFile,
                           "A file with the token that clients send (default: $TRAINYARD_TOKEN)");
        parser->add_option("--min-confidence", server.leastConfidence, "Mark the answers below this as unsure")
            ->check(numberBetween(0, 1));
        repeatable(parser, "--allow-host", server.allowedHosts, "A name that clients reach this machine by");
    }

    void addRowsCommand() {
        auto& asked = m_options.listing;
        auto* parser = withConfig(add("rows", rowsCommand, "List, search or export the data's rows"));
        parser->add_option("--search", asked.query.search, "Words that a row has, or a phrase in double quotes");
        repeatable(parser, "--label", asked.query.labels, "Only the rows with this label");
        addChoice<RowSplit>(parser, "--split", asked.query.split, "Only the rows of this split",
                            {{"train", RowSplit::Train}, {"valid", RowSplit::Validation}, {"test", RowSplit::Test}});
        addChoice<RowKind>(parser, "--only", asked.query.kind, "Only the rows of this kind",
                           {{"kept", RowKind::Kept},
                            {"duplicates", RowKind::Duplicates},
                            {"repeats", RowKind::Repeats},
                            {"conflicts", RowKind::Conflicts},
                            {"leaks", RowKind::Leaks},
                            {"corrected", RowKind::Corrected},
                            {"relabelled", RowKind::Relabelled},
                            {"dropped", RowKind::Dropped},
                            {"added", RowKind::Added}});
        auto* sort = parser->add_option("--sort", asked.sortBy, "The column to sort by");
        parser->add_flag("--descending", asked.query.descending, "Put the largest first")->needs(sort);
        parser->add_option("--rows", asked.most, "List no more than these")->check(CLI::Range(1, 1'000'000'000));
        parser->add_flag("--map", asked.withMap, "Add each row's place on the map, as x and y");
        parser->add_option("--output", m_options.output, "A file, as for predict (default: stdout)");
    }

    template <typename Value, typename Target>
    static void addChoice(CLI::App* parser, const std::string& flag, Target& target, const std::string& help,
                          const std::map<std::string, Value>& values) {
        const auto take = [&target, values](const std::string& name) { target = values.at(name); };
        parser->add_option_function<std::string>(flag, take, help)->check(CLI::IsMember(values));
    }

    void addCorrectCommand() {
        auto& asked = m_options.correct;
        auto* parser = withConfig(add("correct", correctCommand, "List the data's corrections, or make some"));
        auto* lines = parser->add_option("--line", asked.lines, "The rows that start on these lines, such as 7,12");
        lines->delimiter(',')->allow_extra_args(false);
        repeatable(parser, "--text", m_options.texts, "The rows with this text");
        repeatable(parser, "--text-pair", m_options.pairs, "The second text of a pair");
        auto* file = parser->add_option("--in", asked.file, "The file that rows and the copy are of (default: train)")
                         ->check(CLI::IsMember({"train", "valid", "test"}));
        auto* label = repeatable(parser, "--label", asked.labels, "Give the rows this label or number");
        auto* drop = parser->add_flag("--drop", asked.drop, "Drop the rows")->excludes(label);
        auto* confirm = parser->add_flag("--confirm", asked.confirm, "Mark the rows as right")->excludes(label, drop);
        auto* restore = parser->add_flag("--restore", asked.restore, "Take back the rows' corrections");
        parser->add_flag("--add", asked.add, "Add each --text as a training row")->needs(label)->excludes(lines, file);
        auto* rename = repeatable(parser, "--rename", asked.renamed, "A label to rename");
        rename->needs(
            parser->add_option("--to", asked.newName, "Its new name, or a label to merge it into")->needs(rename));
        auto* audit =
            parser->add_option("--accept", asked.auditFile, "Take the suggestions in a file that audit wrote");
        auto* rows = parser->add_option("--add-rows", asked.labelledFile, "Add the rows of a file with text and label");
        restore->excludes(label, drop, confirm, audit, rows);
        parser->add_option("--encoding", asked.encoding, "Of those two files (default: UTF-8)");
        parser->add_flag("--new-labels", asked.allowsNewLabels, "Allow labels that the data does not have yet");
        parser->add_option("--drop-duplicates", asked.duplicates, "Drop repeats, conflicts, leaks, or all three")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->check(CLI::IsMember({"repeats", "conflicts", "leaks", "all"}));
        parser->add_option("--undo", asked.undone, "Take back this many of the last corrections")
            ->check(CLI::Range(1, 1'000'000'000));
        parser->add_flag("--prune", asked.prune, "Remove the corrections that do nothing");
        auto* output = parser->add_option("--output", m_options.output, "Write a corrected copy, with all its columns");
        parser->add_flag("--dry-run", asked.dryRun, "Say what would change, and write nothing")->excludes(output);
    }

    void addFederationCommands() {
        withSet(add("coordinate", coordinateCommand, "Average the weights of a federation's sites", "CONFIG",
                    "A YAML file"))
            ->add_option("--output", m_options.output, "The run folder (default: runs/<name>-<time>)");
        auto* agent =
            withSet(add("agent", agentCommand, "Relay a site's calls to its coordinator, and keep the averages"));
        agent->add_option("CONFIG", m_options.subject, "A YAML file with a federation section");
        agent->add_option("--output", m_options.output, "The folder for the averages (default: rounds)");
        auto* credentials = add("credentials", credentialsCommand, "Make a federation's certificate and tokens");
        repeatable(credentials, "--host", m_options.hosts, "A name or address that sites reach the coordinator by");
        repeatable(credentials, "--site", m_options.sites, "A site's id")->required();
        credentials->add_option("--output", m_options.output, "A folder")->required();
    }

    void addCurationCommands() {
        const auto* output = "A .csv, .tsv, .jsonl, .json, .parquet or .xlsx file for the list";
        auto* audit =
            withConfig(add("audit", auditCommand, "Rank the training rows by how likely their label is wrong"));
        audit->add_option("--output", m_options.output, output);
        audit->add_option("--rows", m_options.listedRows, "List only the first N")->check(CLI::Range(1, 1'000'000'000));

        auto* suggest = withSet(add("suggest", suggestCommand, "Pick the unlabelled rows most worth labelling"));
        suggest->add_option("CHECKPOINT", m_options.subject,
                            "A checkpoint or a run; or labelled data, or its YAML file");
        suggest->add_option("--data", m_options.data, "The file to pick from")->required();
        suggest->add_option("--rows", m_options.listedRows, "How many to pick (default: 50)")
            ->check(CLI::Range(1, 1'000'000'000));
        repeatable(suggest, "--labels", m_options.labelNames, "Labels that no row has yet")->type_name("NAME,...");
        suggest->add_option("--output", m_options.output, output);
    }

    void addComparingCommands() {
        auto* crossval = withSet(add("crossval", crossvalCommand, "Train a run for each fold, for a mean and a spread",
                                     "CONFIG", "A data file, a YAML file, or example"));
        crossval->add_option("--folds", m_options.folds, "How many parts to deal the rows into (default: 5)")
            ->check(CLI::Range(2, 1000));
        crossval->add_option("--output", m_options.output, "The folder for its runs (default: runs)");

        auto* compare = withSet(add("compare", compareCommand, "Tell whether one run is really better than another",
                                    "FIRST", "A run, for its best checkpoint, or a checkpoint"));
        compare->add_option("SECOND", m_options.secondSubject, "Another. A difference is its score less the first's")
            ->required();
        auto* data = compare->add_option("--data", m_options.data, "A labelled file (default: their held-out rows)");
        compare->add_option("--split", m_options.comparedSplit, "Which held-out rows (default: test, if they have any)")
            ->check(CLI::IsMember({"valid", "test"}))
            ->excludes(data);
        compare->add_option("--metric", m_options.comparedMetric, "The score to go by (default: the main one)");
        compare->add_option("--output", m_options.output, "A file for the rows whose prediction changed");
    }

    void addWorkspaceCommands() {
        auto* checkpoints = add("checkpoints", checkpointsCommand, "List checkpoints, best first", "RUN",
                                "A run, or any folder of checkpoints");
        repeatable(checkpoints, "--delete", m_options.toDelete, "Delete the checkpoint of this name");
        repeatable(checkpoints, "--pin", m_options.toPin, "Keep the checkpoint of this name from being rotated away");
        repeatable(checkpoints, "--unpin", m_options.toUnpin, "Undo that");
        checkpoints->add_option("--rank-by", m_options.rankBy, "List them by another metric");

        auto* runs = add("runs", runsCommand, "List runs, with the settings that they differ in", "FOLDER",
                         "A folder of runs, or one run");
        runs->add_option("--name", m_options.name, "Rename one run");
        runs->add_option("--note", m_options.note, "Set one run's notes");
        runs->add_option("--tags", m_options.tags, "Set one run's tags, separated by commas");

        auto* plot = add("plot", plotCommand, "Draw the curves of runs, or write their values");
        plot->add_option("RUN", m_options.runs, "Runs, or folders of runs")->required();
        plot->add_option("--output", m_options.output, "A .png, .pdf or .csv file")->required();
        repeatable(plot, "--metric", m_options.metrics, "A metric to draw (default: the main ones)");
        const std::map<std::string, Axis> axes{{"step", Axis::Step}, {"epoch", Axis::Epoch}, {"time", Axis::Seconds}};
        plot->add_option_function<std::string>(
                "--axis", [this, axes](const std::string& name) { m_options.axis = axes.at(name); }, "What goes across")
            ->check(CLI::IsMember(axes));
        plot->add_option("--smoothing", m_options.smoothing, "The weight of the past, from 0 for none")
            ->check(numberBetween(0, 0.9999));
        plot->add_flag("--log", m_options.logarithmic, "Use a log scale");
        plot->add_flag("--group-seeds", m_options.groupSeeds,
                       "Draw runs that differ only in their seed as a mean and a band");
    }

    static CLI::Option* repeatable(CLI::App* parser, const std::string& flag, Strings& values,
                                   const std::string& help) {
        return parser->add_option(flag, values, help + "; may be repeated")->allow_extra_args(false);
    }

    CLI::App* withSet(CLI::App* parser) {
        repeatable(parser, "--set", m_options.assignments, "Override a setting")->type_name("KEY=VALUE");
        return parser;
    }

    CLI::App m_app{"Fine-tunes text models with no display.", "trainyard --batch"};
    Options m_options;
    std::map<std::string, Command*> m_commands;
};

// A data file or a model is no place to write the key that a remedy names.
std::string whereToSet(const Problem& problem, const Options& options) {
    const auto extension = lowerAscii(std::filesystem::path(options.subject).extension().string());
    if (extension == ".yaml" || extension == ".yml" || !options.paramPath.empty() || !isReadingKey(problem.key) ||
        problem.remedy.find(problem.key) == std::string::npos || describe(problem).find("--set") != std::string::npos)
        return "";
    return " Give it as --set " + problem.key + "=VALUE.";
}

Reply failure(const std::exception& error, const Options& options, Terminal& terminal) {
    const bool stopped = dynamic_cast<const Stopped*>(&error) != nullptr;
    const auto fault =
        dynamic_cast<const InputError*>(&error) && terminal.run().empty() ? BadInput : FailedWhileRunning;
    const auto problem = problemOf(error);
    terminal.say(stopped ? "Stopped." : "Error: " + describe(problem) + whereToSet(problem, options));
    Json json{{"status", stopped ? "stopped" : "failed"},
              {"error",
               {{"file", problem.file.string()},
                {"line", problem.line},
                {"cause", problem.cause},
                {"remedy", problem.remedy}}}};
    if (!terminal.run().empty()) json["run"] = terminal.run().string();
    return {options.json ? jsonText(json) : "", stopped ? StoppedByUser : fault};
}

Reply execute(const CommandLine& line, const std::stop_token& stop, Group* group) {
    Terminal terminal(stop, group);
    try {
        return line.command()(line.options(), terminal);
    } catch (const std::exception& error) {
        return failure(error, line.options(), terminal);
    }
}

// As in `--help` and `COMMAND --help`. Further on, the word might be an option's value.
bool asksOnlyForHelp(const Strings& arguments) {
    return !arguments.empty() && arguments.size() <= 2 && (arguments.back() == "--help" || arguments.back() == "-h");
}

int lead(Strings arguments, const std::stop_token& stop, Group* group) {
    if (group && arguments == Strings{"rank"}) {
        serveLauncher(*group);
        return Done;
    }
    CommandLine line;
    if (const auto code = line.parse(std::move(arguments))) return *code;
    const auto reply = execute(line, stop, group);
    std::cout << reply.text << std::flush;
    return std::cout || reply.code != Done ? reply.code : FailedWhileRunning;
}

}

std::string completions(const Strings& words) { return completionsOf(CommandLine().parser(), words); }

int runBatch(Strings arguments) {
    std::unique_ptr<Group> group;
    try {
        if (!asksOnlyForHelp(arguments)) group = joinLaunchedGroup();
    } catch (const InputError& error) {
        std::cerr << "Error: " << error.what() << '\n';
        return BadInput;
    }
    std::stop_source stop;
    onStopSignal([stop] { stop.request_stop(); });
    if (group && !group->leads()) {
        followLeader(*group);
        return Done;
    }
    const int code = lead(std::move(arguments), stop.get_token(), group.get());
    if (group) dismissRanks(*group, code == Done ? FailedWhileRunning : code);
    return code;
}

}
