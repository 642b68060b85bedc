//! The way to a deployment: credentials, the session, and calls to the stack.

pub mod credentials;
pub mod execution;
pub mod plan_check;
pub mod plan_copies;
pub mod session;
