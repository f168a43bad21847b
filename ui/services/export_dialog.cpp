#include "ui/services/export_dialog.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QButtonGroup>
#include <QDialogButtonBox>
#include <QPushButton>
#include <QRadioButton>
#include <QStyle>

namespace trainyard::ui {

ExportDialog::ExportDialog(QWidget* parent, ExportOffer offer)
    : QDialog(parent), m_offer(std::move(offer)), m_choices(new QButtonGroup(this)) {
    setWindowTitle(tr("Export the Model"));
    const int gap = fontMetrics().height() / 2;
    const int indent = style()->pixelMetric(QStyle::PM_ExclusiveIndicatorWidth) +
                       style()->pixelMetric(QStyle::PM_RadioButtonLabelSpacing);
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(0);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    for (const auto& form : m_offer.forms) {
        auto* choice = new QRadioButton(titleOf(form));
        auto* detail = makeLabel(detailOf(form), Tone::Muted);
        choice->setObjectName(!form.precision.empty()                  ? toQt(form.precision)
                              : form.kind == ExportForm::Kind::Adapter ? "adapter"
                                                                       : "wholeModel");
        choice->setAccessibleDescription(detail->text());
        detail->setContentsMargins(indent, 0, 0, gap);
        m_choices->addButton(choice, static_cast<int>(m_choices->buttons().size()));
        layout->addWidget(choice);
        layout->addWidget(detail);
    }
    m_choices->button(0)->setChecked(true);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    auto* accept = buttons->addButton(tr("&Export…"), QDialogButtonBox::AcceptRole);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    layout->addSpacing(gap);
    layout->addWidget(buttons);
    accept->setDefault(true);  // which works only once it is in the dialog
}

const ExportForm& ExportDialog::form() const { return m_offer.forms.at(m_choices->checkedId()); }

QString ExportDialog::titleOf(const ExportForm& form) const {
    if (form.kind == ExportForm::Kind::Gguf) return tr("GGUF, %1").arg(toQt(form.precision));
    if (form.kind == ExportForm::Kind::Onnx) return tr("ONNX, %1").arg(toQt(form.precision));
    if (form.kind == ExportForm::Kind::Adapter) return tr("The adapter alone");
    return m_offer.hasAdapter ? tr("The merged model") : tr("The whole model");
}

QString ExportDialog::detailOf(const ExportForm& form) {
    if (form.kind == ExportForm::Kind::WholeModel) return tr("A folder for transformers, which needs nothing else.");
    if (form.kind == ExportForm::Kind::Adapter) return tr("A small folder for peft, which also needs the base model.");
    if (form.precision == "fp32")
        return tr("A folder for ONNX Runtime, in any language. Any thresholds are inside the graph.");
    if (form.precision == "int8")
        return tr("A quarter of that size. It is scored before and after, so you see what it loses.");
    if (form.precision == "f16") return tr("One file for llama.cpp and Ollama, with 16 bits a weight.");
    if (form.precision == "q8_0") return tr("About half that size. It loses very little.");
    return tr("The smallest. A small model loses noticeably, so check its answers.");
}

}
