#include "core/config/reference.h"

#include "core/config/values.h"

#include <format>

namespace trainyard {
namespace {

constexpr const char* introduction = R"(# Configuration

<!-- Made from the field table: trainyard --batch reference > docs/configuration.md -->

A configuration is a YAML file of up to 1 MB. Only `data.train` is required.

```yaml
name: reviews
data: {train: reviews.csv, text: review, label: mood}
train: {epochs: 4}
checkpoint: {monitor: valid_f1_macro}
```

- A dotted key below is a path: `model.lora.rank` is `rank` under `lora` under `model`.
- Paths are relative to the file. `null`, or no value, gives the default.
- An unknown or repeated key is an error, with its line and the nearest valid key.
- `--set key=value` overrides a key. There, paths are relative to the current folder and text needs no quotes:
  `--set optimizer.lr=3e-5 --set 'model.lora={rank: 4}' --set 'metrics.derived.gap=valid_loss - loss'`.
- Keys marked † may be changed when a run is resumed. A path may move, but its contents must be the same.

See also [data](data.md), [models](models.md), [training](training.md), [metrics](metrics.md) and
[checkpoints](checkpoints.md).
)";

}

std::string configurationReference() {
    std::string page = introduction;
    std::optional<std::string> heading;
    for (const auto& field : fields()) {
        const auto group = split(field.section(), ".").front();
        if (heading != group)
            page += std::format("\n## {}\n\n| Key | Default | Values | Meaning |\n|---|---|---|---|\n",
                                group.empty() ? "Top level" : group);
        heading = group;
        const auto fallback = displayValue({}, field);
        page += std::format("| `{}`{} | {} | {} | {} |\n", field.key, field.has(Field::FreeOnResume) ? " †" : "",
                            fallback.empty() ? "unset" : "`" + fallback + "`",
                            field.choices.empty() ? describe(field.range) : join(field.choices, ", "),
                            replaced(field.help, "|", "\\|"));
    }
    return page;
}

}
