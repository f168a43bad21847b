#include "app/commands.h"
#include "core/backend/device.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/platform.h"
#include "core/predict/model_settings.h"
#include "core/predict/quantized_score.h"

#include <format>
#include <iostream>

namespace trainyard::app {
namespace {

// There is no flag for the token itself, since other users of the machine can read a command line.
std::string serverTokenOf(const ServeOptions& options, Terminal& terminal) {
    constexpr std::size_t mostBytes = 4096;
    constexpr std::size_t fewestSafeBytes = 16;
    const auto& file = options.tokenFile;
    std::string token(
        trimmed(file.empty() ? environmentVariable("TRAINYARD_TOKEN") : readFileStart(file, mostBytes + 1)));
    if (token.size() > mostBytes || (token.empty() && !file.empty()))
        throw InputError({.file = file,
                          .cause = token.empty() ? "This holds no token" : "The token is too long for a header",
                          .remedy = "Make one with: openssl rand -hex 32"});
    if (!token.empty() && token.size() < fewestSafeBytes)
        terminal.warn({"The token is short enough to guess. Make one with: openssl rand -hex 32"});
    return token;
}

}

Reply serveCommand(const Options& options, Terminal& terminal) {
    auto settings = options.serving.server;
    settings.token = serverTokenOf(options.serving, terminal);
    serve::checkServerOptions(settings);
    LoadedModel model(options.subject, options.assignments, terminal.watcher());
    terminal.warn(model.warnings());
    terminal.warn(checkAssignedSettings(model, ModelUse::PredictTexts));
    if (!model.predictor().typedTextWarnings().empty())
        terminal.warn({"This model embeds queries and documents differently. Say which a request has, in input_type"});

    Json json{{"checkpoint", model.folder().string()}};
    if (model.settings().train.precision == "int8") {
        Strings warnings;
        if (const auto score = scoreInt8(model, quickInt8Request(model), warnings, terminal.watcher())) {
            terminal.say(score->text());
            json["int8"] = score->json();
        }
        terminal.warn(warnings);
        if (!model.model().spec.isDecoder()) terminal.say("The int8 products use " + int8Instructions());
    }

    const auto announce = [&](const serve::ServerInfo& info) {
        terminal.say(std::format("Serving {} at {}\nRoutes: {}\nTry: {}\nCtrl-C stops it.", info.name, info.url,
                                 join(info.routes, ", "), info.curl));
        json.update({{"url", info.url}, {"model", info.name}, {"routes", info.routes}, {"curl", info.curl}});
        if (options.json) terminal.stream(jsonText(json, -1));
    };
    const std::stop_callback onStop(terminal.watcher().stop, [&] {
        const std::chrono::duration<double> most = settings.limits.finishingTime;
        std::cerr << std::format("Finishing any requests that are under way, for up to {}\n",
                                 formatDuration(most.count()));
    });
    serve::ServerCounts counts;
    serve::serveModel(model, settings, announce, counts, terminal.watcher().stop);
    terminal.say(std::format("Stopped. Requests: {} answered, {} refused, {} failed", formatCount(counts.answered),
                             formatCount(counts.refused), formatCount(counts.failed)));
    return {};
}

}
