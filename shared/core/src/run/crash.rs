//! A failure that Step Functions reports, in plain words.

use serde_json::Value;

use super::Failure;
use crate::error::{ErrorName, one_line};

impl Failure {
    /// From the text of the `{Error, Cause}` that the definition caught.
    pub fn of_crash(crash: &str) -> Self {
        let caught: Value = serde_json::from_str(crash).unwrap_or_default();
        let failure = Self::of_execution(
            caught["Error"].as_str(),
            caught["Cause"].as_str().or(Some(crash).filter(|_| !caught.is_object())),
        );
        Self { error: ErrorName::AwsError, cause: format!("its function failed: {}", one_line(&failure.cause, 600)) }
    }

    /// From an execution's error and cause. Lambda's causes are JSON.
    pub fn of_execution(error: Option<&str>, cause: Option<&str>) -> Self {
        let thrown: Value = cause.and_then(|cause| serde_json::from_str(cause).ok()).unwrap_or_default();
        let cause = thrown["errorMessage"].as_str().or(cause).filter(|cause| !cause.is_empty());
        let ours = error.and_then(|error| serde_json::from_value(error.into()).ok());
        // Put an error's name before its cause only if the name is AWS's.
        let theirs = error.filter(|error| ours.is_none() && *error != "Transient");
        let cause = match (theirs, cause) {
            (Some(error), Some(cause)) => format!("{error}: {cause}"),
            (error, cause) => error.or(cause).unwrap_or("Step Functions gave no cause").into(),
        };
        ours.unwrap_or(ErrorName::AwsError).because(cause).into()
    }
}
