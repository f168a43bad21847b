#include "core/serve/server.h"

#include "core/base/platform.h"
#include "core/base/shell.h"
#include "core/predict/confidence.h"
#include "core/predict/held_out.h"
#include "core/serve/access.h"
#include "core/serve/http_server.h"
#include "core/serve/routes.h"
#include "core/store/workspace.h"

#include <format>

namespace trainyard::serve {
namespace {

struct Route {
    std::string method;
    std::string path;
    std::function<Response(const Request&)> answer;
    bool needsToken = true;
};

std::string servedNameOf(const LoadedModel& model) {
    try {
        if (const auto run = runOf(model)) return summarizeRun(*run).title();
    } catch (const InputError&) {
        return model.folder().filename().string();  // a damaged run must not stop its model from being served
    }
    return model.source().is_absolute() ? model.source().filename().string() : model.source().string();
}

// A load balancer has no token, so it learns only that the server is up.
Response answerHealth(const Service& service, bool mayUseModel) {
    Json json{{"status", "ok"}};
    const auto& precision = service.model.settings().train.precision;
    if (mayUseModel)
        json.update({{"model", service.name},
                     {"task", service.model.task()},
                     {"precision", precision == "auto" ? "fp32" : precision}});
    return {.json = jsonText(json, -1)};
}

Response answerModels(const Service& service) {
    const Json model{
        {"id", service.name}, {"object", "model"}, {"created", service.startTime}, {"owned_by", "trainyard"}};
    return {.json = jsonText({{"object", "list"}, {"data", Json::array({model})}}, -1)};
}

class Router {
public:
    Router(const Service& service, const Access& access) : m_access(access), m_task(service.model.task()) {
        const auto post = [&](const char* path, Response (*answer)(const Service&, const Request&)) {
            m_routes.push_back({"POST", path, std::bind_front(answer, std::cref(service))});
        };
        post("/predict", answerPredict);
        if (service.embeds()) post("/v1/embeddings", answerEmbeddings);
        if (service.chats()) post("/v1/chat/completions", answerChat);
        m_routes.push_back({"GET", "/v1/models", [&](const Request&) { return answerModels(service); }});
        m_routes.push_back(
            {"GET", "/openapi.json", [&](const Request&) { return Response{.json = jsonText(openApiOf(service))}; }});
        m_routes.push_back({"GET", "/health",
                            [&](const Request& request) { return answerHealth(service, access.hasToken(request)); },
                            false});
    }

    Strings routeNames() const {
        Strings names;
        for (const auto& route : m_routes) names.push_back(route.method + " " + route.path);
        return names;
    }

    const Route& admit(const Request& request) const {
        m_access.checkIsNoWebPage(request);
        const auto route = std::ranges::find(m_routes, request.path, &Route::path);
        if (route == m_routes.end() || route->needsToken) m_access.checkToken(request);
        if (route == m_routes.end())
            throw Refusal(Status::NotFound, "unknown_route",
                          std::format("There is no such route. This model's task is {}, and it has {}.", m_task,
                                      join(routeNames(), ", ")));
        if (route->method == (request.method == "HEAD" ? "GET" : request.method)) return *route;
        Refusal refusal(Status::MethodNotAllowed, "wrong_method",
                        std::format("{} takes only {}.", route->path, route->method));
        refusal.allowedMethod = route->method;
        throw Refusal(refusal);
    }

private:
    const Access& m_access;
    std::string m_task;
    std::vector<Route> m_routes;
};

// For a client on this machine.
std::string urlOfServer(const std::string& host, int port) {
    const auto name = host == "0.0.0.0" ? "127.0.0.1" : host == "::" ? "::1" : host;
    return std::format("http://{}:{}", name.find(':') == std::string::npos ? name : "[" + name + "]", port);
}

std::string curlLine(const Service& service, const std::string& url) {
    const auto target = url + (service.chats() ? "/v1/chat/completions" : "/predict");
    const auto body = service.chats() ? std::string(chatExample) : predictExample(service.model);
    return std::format("curl {} -H 'Content-Type: application/json'{} -d {}",
                       url.find('[') == std::string::npos ? target : shellWord(target),
                       service.needsToken ? R"( -H "Authorization: Bearer $TRAINYARD_TOKEN")" : "", shellWord(body));
}

void countResponse(ServerCounts& counts, int status) {
    if (status == static_cast<int>(Status::InternalError))
        ++counts.failed;
    else
        ++(status < static_cast<int>(Status::BadRequest) ? counts.answered : counts.refused);
}

void workUntilFinished(ModelQueue& queue, HttpServer& http, const Limits& limits, const std::stop_token& stop) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds mostWait(100);
    // Requests are refused from the moment of the stop, even if this thread is in a long batch.
    std::atomic<Clock::time_point> deadline = Clock::time_point::max();
    const std::stop_callback onStop(stop, [&] {
        http.refuseNewRequests();
        deadline = Clock::now() + limits.finishingTime;
    });
    const auto isOverdue = [&] { return Clock::now() > deadline.load(); };
    const Watcher watcher{.onProgress = [&](const Progress& /*progress*/) {
        if (isOverdue()) throw Stopped();
    }};
    while (!isOverdue() && (deadline.load() == Clock::time_point::max() || !http.isIdle()))
        queue.work(mostWait, watcher);
}

}

std::int64_t secondsSince1970() {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::seconds(1);
}

void checkServerOptions(const ServerOptions& options) {
    if (trimmed(options.host).empty())
        throw InputError(
            {.cause = "The host is empty", .remedy = "Use 127.0.0.1, or 0.0.0.0 for all of this machine's addresses"});
    [[maybe_unused]] const Access access(options.host, options.token, options.allowedHosts);
}

void serveModel(LoadedModel& model, const ServerOptions& options, const std::function<void(const ServerInfo&)>& onReady,
                ServerCounts& counts, const std::stop_token& stop) {
    checkServerOptions(options);
    const Access access(options.host, options.token, options.allowedHosts);
    shareOneHeap();  // each connection has a thread
    ModelQueue queue(model, options.limits);
    const auto noAnswers = model.predict({});  // they have the form of all others
    if (options.leastConfidence) checkHasConfidence(*noAnswers);
    const Service service{.model = model,
                          .queue = queue,
                          .limits = options.limits,
                          .name = servedNameOf(model),
                          .leastConfidence =
                              options.leastConfidence ? options.leastConfidence : model.leastConfidence(),
                          .needsToken = access.needsToken(),
                          .startTime = secondsSince1970(),
                          .vectorSize = noAnswers->vectorSize()};
    const Router router(service, access);
    HttpServer http(options.host, options.port, options.limits,
                    {.admit = [&](const Request& request) { router.admit(request); },
                     .answer = [&](const Request& request) { return router.admit(request).answer(request); },
                     .onResponse = [&](int status) { countResponse(counts, status); }});
    // The connections' threads have to stop waiting for the model before the server can end them.
    const std::shared_ptr<void> closesQueue(nullptr, [&](void* /*none*/) { queue.close(); });

    const auto url = urlOfServer(options.host, http.port());
    onReady({.url = url, .name = service.name, .routes = router.routeNames(), .curl = curlLine(service, url)});
    workUntilFinished(queue, http, options.limits, stop);
}

}
