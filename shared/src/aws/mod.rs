//! AWS adapters, one module a service. They return plain values, and every call goes through `Clients::call`.

mod app_scaling;
mod arc;
mod before_write;
mod call;
mod cloudwatch;
mod config;
mod ec2;
mod ecr;
mod ecs;
mod elb;
mod fleet;
mod groups;
mod kinds;
mod lambda;
mod listeners;
mod needs;
mod presign;
mod quotas;
mod rate;
pub mod rds;
mod relay;
pub mod route53;
mod routing;
mod s3;
pub mod signed;
mod sns;
mod states;
mod sts;
mod work;
mod workloads;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

pub(crate) use call::{Gate, SECOND_READ};
pub use cloudwatch::MetricName;
pub use config::{ATTEMPT_TIME_LIMIT, Config, Variables};
pub use ec2::Subnet;
pub use ecr::EcrImage;
pub use elb::Route;
pub use fleet::Fleet;
pub use needs::{Image, Need, TaskNeeds};
pub use presign::{Audience, Presigned};
pub use relay::{DEPLOY_RELAY, REDEPLOY_RELAY};
pub use routing::{ClusterEndpoint, ControlsOn, ControlsWrite, SafetyRule};
pub use s3::{LOST_RACE, Object};
pub use states::Execution;
pub use work::{Detail, ENABLED_FOR_READS};

use crate::{
    error::{Error, Result},
    ids::{AccountId, Deployment, Region, Time},
    plan::{Account, Accounts},
    transport::Transport,
};

macro_rules! clients {
    ($($client:ident: $sdk:ident),*) => {
        /// One account in one Region. Clients are built on first use, so a function links only those that it calls.
        pub struct Clients {
            config: Config,
            limits: Arc<rate::Limits>,
            $($client: OnceLock<$sdk::Client>,)*
        }

        impl Clients {
            fn with_limits(config: Config, limits: Arc<rate::Limits>) -> Self {
                Self { config, limits, $($client: OnceLock::new(),)* }
            }

            $(pub(crate) fn $client(&self) -> &$sdk::Client {
                self.$client.get_or_init(|| $sdk::Client::new(&self.config.sdk))
            })*
        }
    };
}

clients!(
    app_scaling: aws_sdk_applicationautoscaling,
    arc: aws_sdk_arczonalshift,
    autoscaling: aws_sdk_autoscaling,
    cloudwatch: aws_sdk_cloudwatch,
    dynamodb: aws_sdk_dynamodb,
    ecs: aws_sdk_ecs,
    elb: aws_sdk_elasticloadbalancingv2,
    lambda: aws_sdk_lambda,
    sts: aws_sdk_sts
);

impl Clients {
    /// Under the configuration's own credentials.
    pub fn new(config: &Config, region: &Region) -> Self {
        Self::with_limits(config.in_region(region), Arc::default())
    }

    pub fn transport(&self) -> &dyn Transport {
        &*self.config.transport
    }
}

/// A deployment's view of AWS. It lives as long as the process, and so do its connections, credentials and rate limits.
pub struct Aws {
    pub deployment: Deployment,
    config: Config,
    clients: Mutex<BTreeMap<(AccountId, Region), Arc<Clients>>>,
    assumed: Mutex<BTreeMap<(Account, Region), Arc<sts::Slot>>>,
}

impl Aws {
    pub fn new(config: Config, deployment: Deployment) -> Self {
        Self { deployment, config, clients: Mutex::default(), assumed: Mutex::default() }
    }

    /// One of the process's variables, or nothing if it is unset.
    pub fn variable(&self, name: &str) -> &str {
        self.config.variables.get(name).unwrap_or_default()
    }

    pub fn transport(&self) -> &dyn Transport {
        &*self.config.transport
    }

    /// The stack's own account and Region.
    pub fn here(&self) -> Arc<Clients> {
        self.in_region(&self.deployment.region)
    }

    pub fn in_region(&self, region: &Region) -> Arc<Clients> {
        self.unassumed(&self.deployment.account, region)
    }

    /// These clients also hold the account's rate limits, which must outlast any assumed role's credentials.
    fn unassumed(&self, account: &AccountId, region: &Region) -> Arc<Clients> {
        let mut clients = self.clients.lock().expect("no holder of this lock panics");
        clients
            .entry((account.clone(), region.clone()))
            .or_insert_with(|| Arc::new(Clients::new(&self.config, region)))
            .clone()
    }

    /// A plan's resources, in whichever account they are.
    pub fn fleet(&self, accounts: &Accounts) -> Fleet<'_> {
        Fleet {
            aws: self,
            accounts: accounts.clone(),
            unread_bounds: Default::default(),
            next_reads: Default::default(),
        }
    }
}

impl Fleet<'_> {
    pub fn aws(&self) -> &Aws {
        self.aws
    }

    pub fn accounts(&self) -> &Accounts {
        &self.accounts
    }

    pub fn deployment(&self) -> &Deployment {
        &self.aws.deployment
    }
}

pub const BRIEF_CALL_TIME_LIMIT: Duration = Duration::from_secs(2);

/// For a call that a run can do without, such as a read of the other Region, which may be down.
pub async fn briefly<T>(read: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(BRIEF_CALL_TIME_LIMIT, read)
        .await
        .unwrap_or_else(|_| Err(Error::transient("no answer came within 2s")))
}

/// Asks again after an answer of "none", which one reply is not enough to prove.
pub async fn twice<T>(read: impl AsyncFn() -> Result<Option<T>>) -> Result<Option<T>> {
    match read().await? {
        None => read().await,
        found => Ok(found),
    }
}

/// For a read that gives None when the reply has neither what was asked for nor an error.
async fn answered<T>(action: &str, read: impl AsyncFn() -> Result<Option<T>>) -> Result<T> {
    twice(read).await?.ok_or_else(|| Error::unlisted(action, "what was asked for"))
}

fn time(time: &aws_smithy_types::DateTime) -> Time {
    Time::from_timestamp(time.secs(), time.subsec_nanos()).unwrap_or_default()
}

fn count(number: i32) -> u32 {
    number.max(0).unsigned_abs()
}

fn number(count: u32) -> i32 {
    i32::try_from(count).unwrap_or(i32::MAX)
}

fn port(number: Option<i32>) -> Option<u16> {
    number?.try_into().ok()
}
