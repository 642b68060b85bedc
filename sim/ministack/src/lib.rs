//! The local stack's engine: [ministack](https://pypi.org/project/ministack/), which runs CloudFormation,
//! Step Functions, Lambda, DynamoDB and EventBridge on loopback.
//!
//! This crate installs it, starts it, deploys a SAM template to it and talks to it. It knows nothing of plans or runs.

mod client;
mod deploy;
mod engine;
mod install;
mod services;

pub use client::Client;
pub use deploy::{Code, Package};
pub use engine::{Address, Engine};
pub use install::python;
pub use services::Notice;

/// The account that the engine plays.
pub const ACCOUNT: &str = "111122223333";
