//! STS: roles in other accounts. The access key carries the account, so nothing needs remembering.

use std::time::Duration;

use serde_json::json;

use super::{AwsError, Reply, Request};
use crate::model::World;

pub fn account_of_key(access_key: &str) -> Option<&str> {
    access_key.strip_prefix("ASIA")?.strip_suffix("ROLE")
}

pub fn assume_role(world: &mut World, request: &Request) -> Reply {
    let (arn, session) = (request.required("RoleArn")?, request.required("RoleSessionName")?);
    let fits = |c: char| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c);
    if !(2..=64).contains(&session.len()) || !session.chars().all(fits) {
        return Err(request.invalid("RoleSessionName must be 2 to 64 characters of [\\w+=,.@-]."));
    }
    let seconds = request.number("DurationSeconds", 900..=43_200)?.unwrap_or(3600);
    let mut roles = world.roles.iter().filter(|role| role.arn == arn);
    if !roles.any(|role| role.external_id.as_deref().is_none_or(|id| request.text("ExternalId") == Some(id))) {
        let message = format!("The caller is not authorized to perform: sts:AssumeRole on resource: {arn}");
        return Err(AwsError::new("AccessDenied", message).status(403));
    }
    let (account, name) = (arn.split(':').nth(4).unwrap_or_default(), arn.rsplit('/').next().unwrap_or_default());
    Ok(json!({
        "Credentials": {
            "AccessKeyId": format!("ASIA{account}ROLE"),
            "SecretAccessKey": "simulated",
            "SessionToken": "simulated",
            "Expiration": world.now + Duration::from_secs(seconds.into()),
        },
        "AssumedRoleUser": {
            "AssumedRoleId": format!("AROA{account}ROLE:{session}"),
            "Arn": format!("arn:{}:sts::{account}:assumed-role/{name}/{session}", request.scope.partition()),
        },
    }))
}
