//! The one way out of the process. The SDK's calls, the signed requests and the DNS queries all take it.

use std::{
    fmt::Debug,
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::LazyLock,
    time::Duration,
};

use aws_smithy_http_client::{
    Connector,
    proxy::ProxyConfig,
    tls::{Provider, rustls_provider::CryptoMode},
};
use aws_smithy_runtime_api::client::{
    http::{HttpConnector, HttpConnectorFuture, HttpConnectorSettings},
    orchestrator::HttpRequest,
};
use futures::future::BoxFuture;
use tokio::net::UdpSocket;

pub trait Transport: Debug + Send + Sync {
    /// Sends a request once, and follows no redirect.
    fn http(&self, request: HttpRequest) -> HttpConnectorFuture;

    /// Sends a datagram, and waits for one in reply, which may never come.
    fn udp(&self, server: SocketAddr, datagram: Vec<u8>) -> BoxFuture<'_, io::Result<Vec<u8>>>;
}

/// The machine's own network.
#[derive(Debug)]
pub struct Sockets;

/// The SDK's default, which is just long enough for one lost packet.
const CONNECT_TIME_LIMIT: Duration = Duration::from_millis(3100);

/// One for the process, because loading the root certificates is slow.
static CONNECTOR: LazyLock<Connector> = LazyLock::new(|| {
    Connector::builder()
        .connector_settings(HttpConnectorSettings::builder().connect_timeout(CONNECT_TIME_LIMIT).build())
        .proxy_config(ProxyConfig::from_env())
        .tls_provider(Provider::Rustls(CryptoMode::AwsLc))
        .build()
});

impl Transport for Sockets {
    fn http(&self, request: HttpRequest) -> HttpConnectorFuture {
        CONNECTOR.call(request)
    }

    fn udp(&self, server: SocketAddr, datagram: Vec<u8>) -> BoxFuture<'_, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let any: IpAddr =
                if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
            let socket = UdpSocket::bind((any, 0)).await?;
            socket.connect(server).await?;
            socket.send(&datagram).await?;
            let mut reply = Vec::with_capacity(4096);
            socket.recv_buf(&mut reply).await?;
            Ok(reply)
        })
    }
}
