#include "app/commands.h"
#include "core/base/numbers.h"
#include "core/base/terminal_text.h"
#include "core/config/config_file.h"
#include "core/models/model_source.h"
#include "core/train/model_speed.h"

#include <cmath>

namespace trainyard::app {

Reply modelsCommand(const Options& options, Terminal& terminal) {
    Config config;
    for (const auto& assignment : options.assignments) assign(config, assignment);
    ModelSpeeds speeds;
    auto json = Json::array();
    std::vector<Strings> table{{"Model", "Languages", "Parameters", "Download", "Tokens/s here"}};
    for (const auto& model : modelCatalogue(config.tunesDecoder())) {
        const auto speed = std::llround(speeds.tokensPerSecond(model, config, terminal.watcher()));
        const auto parameters = model.parameters();
        const bool isHere = !needsDownload(model.name);
        json.push_back({{"name", model.name},
                        {"languages", model.languages},
                        {"parameters", parameters ? Json(*parameters) : Json()},
                        {"download_bytes", model.downloadBytes},
                        {"downloaded", isHere},
                        {"tokens_per_second", speed}});
        table.push_back({model.name, model.languages, parameters ? formatCount(*parameters) : "-",
                         isHere ? "none" : formatBytes(model.downloadBytes), formatCount(speed)});
    }
    return {options.json ? jsonText(json) : formatTable(table, 2)};
}

}
