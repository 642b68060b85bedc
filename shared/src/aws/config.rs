//! How a process reaches AWS. The application's name shows in CloudTrail's `userAgent`.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use aws_config::{AppName, BehaviorVersion, SdkConfig, retry::RetryConfig, timeout::TimeoutConfig};
use aws_credential_types::{
    Credentials,
    provider::{ProvideCredentials, SharedCredentialsProvider},
};
use aws_smithy_async::time::TimeSource;
use aws_smithy_runtime_api::client::{
    http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn},
    orchestrator::HttpRequest,
};
use aws_types::service_config::{LoadServiceConfig, ServiceConfigKey};

use crate::{clock, ids::Region, transport::Transport};

/// For one attempt of a call.
pub const ATTEMPT_TIME_LIMIT: Duration = Duration::from_secs(5);

/// A process's environment variables.
#[derive(Clone, Debug, Default)]
pub struct Variables(Arc<BTreeMap<String, String>>);

impl Variables {
    pub fn of_this_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        std::env::vars_os().filter_map(text).collect()
    }

    /// None if it is unset or empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn credentials(&self) -> Option<Credentials> {
        let (id, secret) = self.get("AWS_ACCESS_KEY_ID").zip(self.get("AWS_SECRET_ACCESS_KEY"))?;
        Some(Credentials::new(id, secret, self.get("AWS_SESSION_TOKEN").map(String::from), None, "environment"))
    }
}

impl FromIterator<(String, String)> for Variables {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        Self(Arc::new(pairs.into_iter().collect()))
    }
}

/// One service's setting, such as `AWS_ENDPOINT_URL_ECS`.
impl LoadServiceConfig for Variables {
    fn load_config(&self, key: ServiceConfigKey<'_>) -> Option<String> {
        let service = key.service_id().to_uppercase().replace([' ', '-'], "_");
        self.get(&format!("{}_{service}", key.env())).map(String::from)
    }
}

#[derive(Clone, Debug)]
pub struct Config {
    pub(super) sdk: SdkConfig,
    pub(super) variables: Variables,
    pub(super) transport: Arc<dyn Transport>,
}

impl Config {
    /// Takes the Region, the endpoints and the credentials from `found`.
    pub fn new(name: &str, found: SdkConfig, variables: Variables, transport: Arc<dyn Transport>) -> Self {
        let connector = SharedHttpConnector::new(Connector(transport.clone()));
        let sdk = found
            .into_builder()
            .behavior_version(BehaviorVersion::latest())
            .app_name(AppName::new(name.to_owned()).expect("our own names are plain words"))
            .http_client(http_client_fn(move |_, _| connector.clone()))
            .time_source(Clock)
            .timeout_config(TimeoutConfig::builder().operation_attempt_timeout(ATTEMPT_TIME_LIMIT).build())
            // `Clients::call` retries instead, so that each attempt obeys the rate limit and checks the lock again.
            .retry_config(RetryConfig::disabled())
            .build();
        Self { sdk, variables, transport }
    }

    /// Lambda puts all that a function needs in its variables. The SDK's own loader would link profiles and single
    /// sign-on into every zip.
    pub fn from_variables(name: &str, variables: Variables, transport: Arc<dyn Transport>) -> Self {
        let mut found = SdkConfig::builder().service_config(variables.clone());
        found.set_region(variables.get("AWS_REGION").map(|region| aws_config::Region::new(region.to_owned())));
        found.set_credentials_provider(variables.credentials().map(SharedCredentialsProvider::new));
        found.set_endpoint_url(variables.get("AWS_ENDPOINT_URL").map(String::from));
        Self::new(name, found.build(), variables, transport)
    }

    pub fn region(&self) -> Option<&str> {
        self.sdk.region().map(AsRef::as_ref)
    }

    pub fn in_region(&self, region: &Region) -> Self {
        let sdk = self.sdk.to_builder().region(aws_config::Region::new(region.to_string())).build();
        Self { sdk, ..self.clone() }
    }

    pub fn with_credentials(&self, credentials: impl ProvideCredentials + 'static) -> Self {
        let sdk = self.sdk.to_builder().credentials_provider(SharedCredentialsProvider::new(credentials)).build();
        Self { sdk, ..self.clone() }
    }
}

#[derive(Debug)]
struct Connector(Arc<dyn Transport>);

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        self.0.http(request)
    }
}

#[derive(Debug)]
struct Clock;

impl TimeSource for Clock {
    fn now(&self) -> SystemTime {
        clock::now().into()
    }
}
