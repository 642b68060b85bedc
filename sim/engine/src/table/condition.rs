//! DynamoDB's conditions on text attributes, joined by `AND` and `OR`, with no brackets.

use serde_json::Value;
use switchyard_simulator::AwsError;

use super::invalid;
use crate::{not_modelled, text};

/// It holds if all the tests of any one alternative do.
pub struct Condition<'a>(Vec<Vec<Test<'a>>>);

struct Test<'a> {
    attribute: &'a str,
    must: Must<'a>,
}

enum Must<'a> {
    NotExist,
    Equal(&'a str),
    BeAtLeast(&'a str),
    BeginWith(&'a str),
}

impl<'a> Condition<'a> {
    pub fn parse(expression: &'a str, params: &'a Value) -> Result<Self, AwsError> {
        let all = |alternative: &'a str| alternative.split(" AND ").map(|test| Test::parse(test, params)).collect();
        expression.split(" OR ").map(all).collect::<Result<_, _>>().map(Self)
    }

    pub fn holds_for(&self, item: &Value) -> bool {
        self.0.iter().any(|tests| tests.iter().all(|test| test.holds_for(item)))
    }

    /// What it says that an attribute equals.
    pub fn value_of(&self, attribute: &str) -> Option<&'a str> {
        self.0.iter().flatten().find_map(|test| match test.must {
            Must::Equal(value) if test.attribute == attribute => Some(value),
            _ => None,
        })
    }
}

impl<'a> Test<'a> {
    fn parse(test: &'a str, params: &'a Value) -> Result<Self, AwsError> {
        let value = |name: &str| {
            let found = params["ExpressionAttributeValues"][name]["S"].as_str();
            found.ok_or_else(|| invalid(format!("The expression's value {name} is not defined as text")))
        };
        let words: Vec<_> = test.split([' ', '(', ',', ')']).filter(|word| !word.is_empty()).collect();
        Ok(match words[..] {
            ["attribute_not_exists", attribute] => Self { attribute, must: Must::NotExist },
            ["begins_with", attribute, name] => Self { attribute, must: Must::BeginWith(value(name)?) },
            [attribute, "=", name] => Self { attribute, must: Must::Equal(value(name)?) },
            [attribute, ">=", name] => Self { attribute, must: Must::BeAtLeast(value(name)?) },
            _ => return Err(not_modelled(&format!("the condition `{test}`"))),
        })
    }

    fn holds_for(&self, item: &Value) -> bool {
        let actual = item[self.attribute]["S"].as_str();
        match self.must {
            Must::NotExist => item[self.attribute].is_null(),
            Must::Equal(value) => actual == Some(value),
            Must::BeAtLeast(value) => actual.is_some_and(|actual| actual >= value),
            Must::BeginWith(value) => actual.is_some_and(|actual| actual.starts_with(value)),
        }
    }
}

/// DynamoDB refuses a request with a value that none of its expressions names.
pub fn check_all_values_are_used(params: &Value) -> Result<(), AwsError> {
    let expressions = ["ConditionExpression", "KeyConditionExpression", "UpdateExpression"].map(|it| text(&params[it]));
    let mut names = params["ExpressionAttributeValues"].as_object().into_iter().flatten().map(|(name, _)| name);
    match names.find(|name| expressions.iter().all(|expression| !expression.contains(*name))) {
        Some(name) => {
            Err(invalid(format!("Value provided in ExpressionAttributeValues unused in expressions: {name}")))
        }
        None => Ok(()),
    }
}
