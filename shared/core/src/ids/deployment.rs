//! One deployment. Everything in it is named after its stack, so its state machine's ARN locates all of it.

use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{AccountId, Region};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployment {
    pub partition: String,
    pub region: Region,
    pub account: AccountId,
    /// Also the name of the state machine, the table and the topic.
    pub stack: String,
}

impl Deployment {
    pub const DEFAULT_STACK: &str = "switchyard";

    fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.partition, self.region, self.account)
    }

    pub fn state_machine(&self) -> String {
        self.arn("states", &format!("stateMachine:{}", self.stack))
    }

    pub fn execution(&self, name: &str) -> String {
        self.arn("states", &format!("execution:{}:{name}", self.stack))
    }

    pub fn topic(&self) -> String {
        self.arn("sns", &self.stack)
    }

    pub fn function(&self, name: &str) -> String {
        format!("{}-{name}", self.stack)
    }

    /// The same stack in another Region.
    pub fn in_region(&self, region: &Region) -> Self {
        Self { region: region.clone(), ..self.clone() }
    }

    /// A command line that acts on this deployment.
    pub fn command(&self, words: &str) -> String {
        let stack = if self.stack == Self::DEFAULT_STACK { String::new() } else { format!(" --stack {}", self.stack) };
        format!("switchyard {words} --region {}{stack}", self.region)
    }
}

impl FromStr for Deployment {
    type Err = String;

    fn from_str(state_machine: &str) -> Result<Self, String> {
        let Some(["arn", partition, "states", region, account, "stateMachine", stack]) =
            state_machine.split(':').collect_array()
        else {
            return Err(format!("{state_machine:?} is not a state machine's ARN"));
        };
        Ok(Self {
            partition: partition.into(),
            region: region.parse()?,
            account: account.parse()?,
            stack: stack.into(),
        })
    }
}
