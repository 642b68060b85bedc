//! AWS's wire protocols, as far as the engine needs them: it reads a signature's scope and never verifies it.

use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::{
    Method, RequestBuilder, Response,
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use serde_json::Value;

use crate::ACCOUNT;

/// Talks straight to the engine, as one account in one Region.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    pub(crate) account: String,
    pub(crate) region: String,
}

impl Client {
    pub(crate) fn new(url: String) -> Result<Self> {
        // Loading the system's certificates is slow, and loopback needs none.
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(900)).build()?;
        Ok(Self { http, url, account: ACCOUNT.into(), region: "us-east-1".into() })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn scoped(&self, account: &str, region: &str) -> Self {
        Self { account: account.into(), region: region.into(), ..self.clone() }
    }

    pub(crate) async fn health(&self) -> Result<()> {
        send(self.http.get(format!("{}/_ministack/health", self.url))).await.map(drop)
    }

    pub(crate) fn request(&self, method: Method, service: &str, path: &str) -> RequestBuilder {
        let Self { url, account, region, .. } = self;
        let scope = format!("{account}/20260101/{region}/{service}/aws4_request");
        let signature = format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0");
        self.http.request(method, format!("{url}{path}")).header(AUTHORIZATION, signature)
    }

    /// Calls an operation of a JSON service, such as `AWSEvents.ListRules` of `events`.
    pub async fn json(&self, service: &str, target: &str, input: Value) -> Result<Value> {
        let request = self.request(Method::POST, service, "/").header(CONTENT_TYPE, "application/x-amz-json-1.0");
        let reply = send(request.header("x-amz-target", target).body(input.to_string())).await?.text().await?;
        Ok(if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply)? })
    }

    /// Calls an action of a query service, and returns its XML.
    pub(crate) async fn query(&self, service: &str, action: &str, input: &[(&str, &str)]) -> Result<String> {
        let form = [&[("Action", action)], input].concat();
        Ok(send(self.request(Method::POST, service, "/").form(&form)).await?.text().await?)
    }
}

pub(crate) async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await?;
    let status = response.status();
    ensure!(status.is_success(), "the engine answered {status}: {}", response.text().await?);
    Ok(response)
}
