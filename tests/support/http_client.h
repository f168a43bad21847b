#pragma once

#include "core/base/json.h"

#include <QTcpSocket>

namespace trainyard::tests {

struct HttpAnswer {
    int status = 0;  // 0 if the connection ended with no answer
    QString headers;
    std::string body;

    Json json() const { return Json::parse(body); }
    std::string errorCode() const { return json()["error"]["code"]; }
};

// A connection to a port of 127.0.0.1, which sends any bytes at all.
class HttpClient {
public:
    explicit HttpClient(int port);

    void send(const std::string& bytes);
    // Reads one response that has a Content-Length.
    HttpAnswer answer();
    HttpAnswer ask(const std::string& bytes);
    // Reads until that text has come or the server has closed the connection, and returns all that was read.
    std::string readUntil(const std::string& text);

private:
    bool readMore();

    QTcpSocket m_socket;
    std::string m_unread;
};

// `headers` are whole lines, in place of the usual Host.
std::string getRequest(const std::string& path, const std::string& headers = "Host: localhost\r\n");
std::string postRequest(const std::string& path, const std::string& body,
                        const std::string& headers = "Host: localhost\r\n");
int portOfUrl(const std::string& url);

}
