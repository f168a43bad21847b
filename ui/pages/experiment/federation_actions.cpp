#include "ui/pages/experiment/federation_actions.h"

#include "core/base/files.h"
#include "core/base/processes.h"
#include "core/federation/credentials.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/config/config_editor.h"
#include "ui/pages/experiment/credentials_dialog.h"
#include "ui/services/navigator.h"
#include "ui/services/notifier.h"
#include "ui/services/workspace_editor.h"
#include "ui/services/workspace_watcher.h"

namespace trainyard::ui {

FederationActions::FederationActions(QWidget& page, const Services& services, ConfigDocument& document,
                                     ConfigEditor& editor)
    : QObject(&page), m_page(page), m_services(services), m_document(document), m_editor(editor) {
    m_actions << makeAction(&page, {"hostFederation", tr("&Host a Federation")},
                            [this] { change({{"federation.enabled", "true"}, {"federation.role", "coordinator"}}); });
    m_actions << makeAction(&page, {"joinFederation", tr("&Join a Federation")}, [this] {
        const auto& id = m_document.config().federation.id;
        change({{"federation.enabled", "true"},
                {"federation.role", "site"},
                {"federation.id", id.empty() ? safeFileName(hostName()).substr(0, 64) : id}});
    });
    m_actions << makeAction(&page, {"trainAlone", tr("Train &Alone")},
                            [this] { change({{"federation.enabled", "false"}}); });
    m_actions << makeAction(&page, {"makeCredentials", tr("Make &Credentials…")}, [this] { makeCredentials(); });
}

void FederationActions::change(const std::vector<std::pair<std::string, std::string>>& settings) {
    emit m_services.navigator.fieldWanted("federation.enabled");  // the menu works on any page
    if (!m_editor.commit()) return;
    for (const auto& [key, value] : settings) {
        if (const auto problem = m_document.setField(fieldFor(key), value)) {
            emit m_services.notifier.failed(*problem);
            return;
        }
    }
    if (m_document.config().federation.enabled) m_editor.form().showSection("federation.address");
}

void FederationActions::makeCredentials() {
    const auto base = m_document.source().file.parent_path();
    CredentialsDialog dialog(&m_page, toQt(m_services.workspace.folder().parent_path() / "credentials"));
    if (dialog.exec() != QDialog::Accepted) return;
    const auto folder = resolvePath(toPath(dialog.folder()), base);
    const auto sites = dialog.sites();
    m_services.editor.change(
        [folder, sites, hosts = dialog.hosts()] { federation::makeCredentials(folder, hosts, sites); },
        [this, folder, sites] {
            const auto port = split(m_document.config().federation.address, ":").back();
            change({{"federation.enabled", "true"},
                    {"federation.role", "coordinator"},
                    {"federation.address", "0.0.0.0:" + port},
                    {"federation.credentials", (folder / "coordinator").string()},
                    {"federation.sites", std::to_string(sites.size())}});
            emit m_services.notifier.noticed(tr("Hand each site its folder from %1.").arg(shownPath(folder)));
        });
}

}
