//! This deployment's state machine.

use chrono::TimeDelta;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};

use super::{
    Aws, Clients,
    call::unless_code,
    signed::{Request, Service},
};
use crate::{
    clock,
    error::Result,
    ids::{Deployment, Region, Time},
    run::{Envelope, RunKey, Status},
};

/// Not through its SDK, which would take `check-plan` past the limit of 6 MB for a zip.
const STEP_FUNCTIONS: Service = Service { id: "SFN", name: "states" };

#[derive(Clone, Debug, PartialEq)]
pub struct Execution {
    pub status: Status,
    pub started: Time,
    /// As it was given, letter for letter.
    pub input: Option<String>,
    /// Empty unless it succeeded.
    pub message: String,
    pub error: Option<String>,
    pub cause: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    status: String,
    /// In seconds since 1970.
    start_date: f64,
    input: Option<String>,
    output: Option<String>,
    error: Option<String>,
    cause: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Machines {
    state_machines: Vec<Machine>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Machine {
    name: String,
    state_machine_arn: String,
}

impl From<Description> for Execution {
    fn from(reply: Description) -> Self {
        let envelope = reply.output.and_then(|output| serde_json::from_str::<Envelope>(&output).ok());
        Self {
            status: match reply.status.as_str() {
                "RUNNING" => Status::Running,
                "SUCCEEDED" => Status::Succeeded,
                "ABORTED" => Status::Stopped,
                _ => Status::Failed,
            },
            started: Time::from_timestamp_micros((reply.start_date * 1e6).round() as i64).unwrap_or_default(),
            message: envelope.map(|envelope| envelope.message).unwrap_or_default(),
            input: reply.input,
            error: reply.error,
            cause: reply.cause,
        }
    }
}

impl Aws {
    /// Starts an execution, unless one has had this name. Returns false if so, and it has ended.
    pub async fn start(&self, name: &str, input: &impl ToString) -> Result<bool> {
        let input =
            json!({"stateMachineArn": self.deployment.state_machine(), "name": name, "input": input.to_string()});
        let reply = self.here().states::<IgnoredAny>("states:StartExecution", input).await;
        Ok(unless_code("ExecutionAlreadyExists", reply)?.is_some())
    }

    pub async fn stop(&self, name: &str) -> Result<()> {
        let input = json!({"executionArn": self.deployment.execution(name)});
        self.here().states::<IgnoredAny>("states:StopExecution", input).await.map(drop)
    }

    /// Step Functions may not show one that has only just started.
    pub async fn execution(&self, name: &str) -> Result<Option<Execution>> {
        self.execution_in(&self.deployment.region, name).await
    }

    pub async fn execution_in(&self, region: &Region, name: &str) -> Result<Option<Execution>> {
        let input = json!({"executionArn": self.deployment.in_region(region).execution(name)});
        let reply = self.in_region(region).states::<Description>("states:DescribeExecution", input).await;
        Ok(unless_code("ExecutionDoesNotExist", reply)?.map(Execution::from))
    }

    pub async fn is_running(&self, run: &RunKey) -> Result<bool> {
        self.is_running_in(&self.deployment.region, run).await
    }

    pub async fn is_running_in(&self, region: &Region, run: &RunKey) -> Result<bool> {
        Ok(match self.execution_in(region, &run.id).await? {
            // An execution that began much later only has the same name.
            Some(it) => it.status == Status::Running && it.started - run.started < TimeDelta::days(1),
            None => clock::now() - run.started < TimeDelta::minutes(1),
        })
    }
}

impl Clients {
    /// The deployment of this name, if there is one.
    pub async fn deployment(&self, stack: &str) -> Result<Option<Deployment>> {
        let action = "states:ListStateMachines";
        let page = |token: Option<String>| async move {
            let mut input = json!({"maxResults": 1000});
            token.into_iter().for_each(|token| input["nextToken"] = token.into());
            self.send(&request(action, &input)).await?.json::<Machines>()
        };
        let pages = self.pages(action, page, |page| page.next_token.as_deref()).await?;
        let mut machines = pages.iter().flat_map(|page| &page.state_machines);
        Ok(machines.find(|machine| machine.name == stack).and_then(|machine| machine.state_machine_arn.parse().ok()))
    }

    async fn states<T: DeserializeOwned>(&self, action: &'static str, input: Value) -> Result<T> {
        let request = request(action, &input);
        self.call(action, || async { self.send(&request).await?.json() }).await
    }
}

fn request(action: &str, input: &Value) -> Request {
    STEP_FUNCTIONS.json("1.0", "/", &action.replace("states:", "AWSStepFunctions."), input)
}
