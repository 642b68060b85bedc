//! Reads a request's parameters, with AWS's batch limits and paging.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::AwsError;
use crate::model::{Scope, World};

pub struct Request<'a> {
    pub scope: Scope,
    pub params: &'a Value,
    /// The service's error code for a bad parameter.
    invalid: &'static str,
    page_size: Option<usize>,
}

impl<'a> Request<'a> {
    pub fn new(world: &World, scope: Scope, action: &str, params: &'a Value) -> Self {
        let invalid = match action.split(':').next() {
            Some("ecs" | "ecr") => "InvalidParameterException",
            Some("application-autoscaling" | "arc-zonal-shift") => "ValidationException",
            Some("route53-recovery-cluster" | "route53-recovery-control-config") => "ValidationException",
            Some("route53") => "InvalidInput",
            Some("s3") => "InvalidArgument",
            Some("servicequotas") => "IllegalArgumentException",
            Some("rds" | "ec2") => "InvalidParameterValue",
            _ => "ValidationError",
        };
        Self { scope, params, invalid, page_size: world.page_size }
    }

    /// Reads a structure among the parameters in the same way.
    pub fn within<'b>(&self, params: &'b Value) -> Request<'b> {
        Request { scope: self.scope.clone(), params, invalid: self.invalid, page_size: self.page_size }
    }

    pub fn invalid(&self, message: impl Into<String>) -> AwsError {
        AwsError::new(self.invalid, message)
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.params[name].as_str()
    }

    pub fn required(&self, name: &str) -> Result<&'a str, AwsError> {
        self.text(name).ok_or_else(|| self.invalid(format!("{name} is required.")))
    }

    pub fn number(&self, name: &str, range: RangeInclusive<u32>) -> Result<Option<u32>, AwsError> {
        let number = match &self.params[name] {
            Value::Null => return Ok(None),
            Value::String(text) => text.parse().ok(),
            other => other.as_u64().and_then(|number| number.try_into().ok()),
        };
        let refusal = || self.invalid(format!("{name} must be between {} and {}.", range.start(), range.end()));
        number.filter(|number| range.contains(number)).map(Some).ok_or_else(refusal)
    }

    pub fn items(&self, name: &str) -> &'a [Value] {
        self.params[name].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn batch(&self, name: &str, size: RangeInclusive<usize>) -> Result<Vec<&'a str>, AwsError> {
        match self.items(name) {
            items if items.len() > *size.end() => {
                Err(self.invalid(format!("{name} can have at most {} items.", size.end())))
            }
            items if items.len() < *size.start() => Err(self.invalid(format!("{name} cannot be empty."))),
            items => Ok(items.iter().filter_map(Value::as_str).collect()),
        }
    }

    /// The page that the request's token asks for, rendered, and the next token or null.
    /// `size` names the parameter for the page's size, then gives its default and its limit.
    pub fn page<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        (size, usual, most): (&str, u32, u32),
        render: impl FnMut(T) -> Value,
    ) -> Result<(Value, Value), AwsError> {
        let size = self.number(size, 1..=most)?.unwrap_or(usual) as usize;
        let size = size.min(self.page_size.unwrap_or(size));
        let (number, offset) = position(self.params).ok_or_else(|| self.invalid("The token is not valid."))?;
        let mut rest = items.into_iter().skip(offset);
        let page = rest.by_ref().take(size).map(render).collect();
        Ok((page, rest.next().map(|_| format!("page-{}-{}", number + 1, offset + size)).into()))
    }
}

pub fn page_number(params: &Value) -> usize {
    position(params).map_or(1, |(number, _)| number)
}

/// The page's number and offset, which the token spells out.
fn position(params: &Value) -> Option<(usize, usize)> {
    let Some(token) = ["nextToken", "NextToken", "Marker"].iter().find_map(|name| params[name].as_str()) else {
        return Some((1, 0));
    };
    let (number, offset) = token.strip_prefix("page-")?.split_once('-')?;
    Some((number.parse::<u32>().ok()? as usize, offset.parse().ok()?))
}
