#include "tests/support/http_client.h"

#include <QNetworkProxy>

#include <format>

namespace trainyard::tests {

constexpr int httpPatience = 60'000;

HttpClient::HttpClient(int port) {
    m_socket.setProxy(QNetworkProxy::NoProxy);
    m_socket.connectToHost(QHostAddress::LocalHost, static_cast<quint16>(port));
    m_socket.waitForConnected(httpPatience);
}

void HttpClient::send(const std::string& bytes) {
    if (m_socket.state() != QAbstractSocket::ConnectedState) return;
    m_socket.write(bytes.data(), std::ssize(bytes));
    while (m_socket.bytesToWrite() > 0 && m_socket.waitForBytesWritten(httpPatience)) {
    }
}

bool HttpClient::readMore() {
    if (m_socket.bytesAvailable() == 0 && !m_socket.waitForReadyRead(httpPatience)) return false;
    m_unread += m_socket.readAll().toStdString();
    return true;
}

std::string HttpClient::readUntil(const std::string& text) {
    while (m_unread.find(text) == std::string::npos && readMore()) {
    }
    return m_unread;
}

HttpAnswer HttpClient::answer() {
    const auto end = readUntil("\r\n\r\n").find("\r\n\r\n");
    if (end == std::string::npos) return {};
    const auto headers = QString::fromStdString(m_unread.substr(0, end + 2));
    const auto length = headers.section("Content-Length: ", 1).section('\r', 0, 0).toULong();
    while (m_unread.size() < end + 4 + length && readMore()) {
    }
    HttpAnswer answer{headers.section(' ', 1, 1).toInt(), headers, m_unread.substr(end + 4, length)};
    m_unread.erase(0, end + 4 + length);
    return answer;
}

HttpAnswer HttpClient::ask(const std::string& bytes) {
    send(bytes);
    return answer();
}

std::string getRequest(const std::string& path, const std::string& headers) {
    return std::format("GET {} HTTP/1.1\r\n{}\r\n", path, headers);
}

std::string postRequest(const std::string& path, const std::string& body, const std::string& headers) {
    return std::format("POST {} HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n{}", path, headers, body.size(), body);
}

int portOfUrl(const std::string& url) { return std::stoi(url.substr(url.rfind(':') + 1)); }

}
