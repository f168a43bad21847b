#include "ui/tasks/chat/chat_view.h"

#include "core/data/dataset.h"
#include "core/tasks/chat/conversation.h"
#include "core/tasks/chat/predictions.h"
#include "ui/tasks/chat/chat_panel.h"
#include "ui/tasks/chat/rendered_rows.h"
#include "ui/tasks/writing_analysis.h"

#include <QCoreApplication>

#include <algorithm>

namespace trainyard::ui {
namespace {

class ChatAnalysis final : public WritingAnalysis {
public:
    void present(std::shared_ptr<const ScoreReport> report) override {
        const auto& chat = dynamic_cast<const ChatReport&>(*report);
        std::vector<Writing> writings;
        for (const auto& reply : chat.replies()) writings.push_back(reply.writing);
        QStringList figures{tr("%L1 rows").arg(chat.rows())};
        if (std::ssize(writings) < chat.rows()) figures.back() += tr(", %L1 of them answered").arg(writings.size());
        const auto metrics = chat.metrics();
        Strings names{"loss", "perplexity", "exact_match", "rougeL"};
        std::erase_if(names, [&](const std::string& name) { return !valueOf(metrics, name); });
        figures << figuresOf(metrics, names);
        if (const auto cut = std::ranges::count(chat.replies(), false, &ScoredReply::finished); cut > 0)
            figures << tr("%L1 cut at the limit").arg(cut);
        showWritings(std::move(writings), figures);
    }
};

class ChatView final : public DecoderView {
    Q_DECLARE_TR_FUNCTIONS(ChatView)

public:
    std::string task() const override { return "chat"; }

    std::optional<ExampleChoice> example() const override {
        return ExampleChoice{.name = "example-chat",
                             .buttonName = "chatExample",
                             .buttonText = tr("Try the ch&at example"),
                             .detail = tr("Teach a tiny model to answer, and chat with it. It needs no download."),
                             .menuText = tr("Open the C&hat Example")};
    }

    DataSummary summarize(const std::shared_ptr<const Dataset>& dataset) const override {
        const bool isPlainText = dataset->settings.plainText.value_or(false);
        auto summary =
            summarizeRendered(dataset, isPlainText ? tr("plain text to continue") : tr("a conversation in each"));
        summary.splitsLongRows = isPlainText;
        return summary;
    }

    TryView* makeTryView() const override {
        return new ChatPanel([](const Example& row, const DataConfig& settings) {
            return continuesText(row, settings) ? Conversation() : promptOf(row, settings);
        });
    }

    AnalysisView* makeAnalysisView() const override { return new ChatAnalysis; }
};

}

Strings DecoderView::commonSettings() const { return {"model.quantize", "model.lora.enabled"}; }

DataSummary DecoderView::summarizeRendered(const std::shared_ptr<const Dataset>& dataset, const QString& answers) {
    auto* rows = dataset->train.empty() ? nullptr : new RenderedRows(dataset);
    return {
        .answers = answers, .rows = {.title = ChatView::tr("As the model sees it"), .page = rows}, .planView = rows};
}

const TaskView& chatView() {
    static const ChatView view;
    return view;
}

}
