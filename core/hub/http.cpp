#include "core/hub/http.h"

#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/base/version.h"

#include <curl/curl.h>

namespace trainyard {
namespace {

struct Transfer {
    const HttpRequest& request;
    const std::stop_token& stop;
    HttpResponse response;
    std::exception_ptr error;  // exceptions must not cross libcurl
};

std::size_t onHeader(char* data, std::size_t /*one*/, std::size_t size, void* context) {
    const std::string_view line(data, size);
    if (const auto colon = line.find(':'); colon != std::string_view::npos)
        static_cast<Transfer*>(context)->response.headers[lowerAscii(line.substr(0, colon))] =
            trimmed(line.substr(colon + 1));
    return size;
}

std::size_t onData(char* data, std::size_t /*one*/, std::size_t size, void* context) {
    auto& transfer = *static_cast<Transfer*>(context);
    try {
        transfer.request.onBody({data, size});
        return size;
    } catch (...) {
        transfer.error = std::current_exception();
        return 0;
    }
}

int onTick(void* context, curl_off_t /*total*/, curl_off_t /*done*/, curl_off_t /*toSend*/, curl_off_t /*sent*/) {
    return static_cast<Transfer*>(context)->stop.stop_requested() ? 1 : 0;
}

void trustCertificates(CURL* curl) {
    if (const auto file = systemCertificateFile(); !file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
    for (const char* variable : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"})
        if (const auto file = environmentVariable(variable); !file.empty())
            curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
    if (const auto folder = environmentVariable("SSL_CERT_DIR"); !folder.empty())
        curl_easy_setopt(curl, CURLOPT_CAPATH, folder.c_str());
}

}

HttpResponse send(const HttpRequest& request, const std::stop_token& stop) {
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
    CURL* curl = handle.get();
    Transfer transfer{.request = request, .stop = stop};
    curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, (std::string("trainyard/") + version()).c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_NOBODY, request.onBody ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(request.fromByte));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 15L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 300L);  // a mirror may fetch a whole file before it answers
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, onHeader);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, onData);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, onTick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (!request.bearerToken.empty()) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.bearerToken.c_str());
    }
    trustCertificates(curl);

    const auto code = curl_easy_perform(curl);
    if (transfer.error) std::rethrow_exception(transfer.error);
    if (code == CURLE_ABORTED_BY_CALLBACK) throw Stopped();
    auto& response = transfer.response;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
    response.connected = response.status != 0 || code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR;
    response.cannotResume = code == CURLE_RANGE_ERROR || response.status == 416;
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR) response.failure = curl_easy_strerror(code);
    return std::move(response);
}

}
