//! DynamoDB: one table, whose keys `pk` and `sk` are text. No item expires, since AWS may take days to delete one.

mod condition;

use std::collections::BTreeMap;

use condition::Condition;
use serde_json::{Value, json};
use switchyard_simulator::{AwsError, Reply};

use crate::{Engine, Place, not_modelled, text};

const LARGEST_ITEM: usize = 400 * 1024;
const LARGEST_PAGE: usize = 1024 * 1024;

/// By `pk`, and then by `sk`.
#[derive(Default)]
pub struct Table(BTreeMap<String, BTreeMap<String, Value>>);

impl Engine {
    pub(crate) fn table_call(&self, place: &Place, operation: &str, params: &Value) -> Reply {
        let reply = self.with_stack(place, |stack| {
            (params["TableName"] == stack.name).then(|| stack.table.call(operation, params))
        });
        reply.flatten().ok_or_else(|| AwsError::new("ResourceNotFoundException", "Requested resource not found"))?
    }
}

impl Table {
    fn call(&mut self, operation: &str, params: &Value) -> Reply {
        condition::check_all_values_are_used(params)?;
        match operation {
            "GetItem" => Ok(json!({"Item": self.get(&params["Key"])?})),
            "PutItem" => self.put(params["Item"].clone(), params),
            "UpdateItem" => {
                let mut item = self.get(&params["Key"])?.unwrap_or(&params["Key"]).clone();
                let update = text(&params["UpdateExpression"]);
                let (name, value) = assignment(update).ok_or_else(|| not_modelled(update))?;
                item[name] = params["ExpressionAttributeValues"][value].clone();
                self.put(item, params)
            }
            "DeleteItem" => {
                self.check_condition(&params["Key"], params)?;
                let (pk, sk) = key(&params["Key"])?;
                self.0.entry(pk.into()).or_default().remove(sk);
                Ok(json!({}))
            }
            "Query" => self.query(params),
            "Scan" => Ok(json!({"Items": self.0.values().flat_map(BTreeMap::values).collect::<Vec<_>>()})),
            _ => Err(not_modelled(operation)),
        }
    }

    fn get(&self, keyed: &Value) -> Result<Option<&Value>, AwsError> {
        let (pk, sk) = key(keyed)?;
        Ok(self.0.get(pk).and_then(|items| items.get(sk)))
    }

    fn put(&mut self, item: Value, params: &Value) -> Reply {
        if size(&item) > LARGEST_ITEM {
            return Err(invalid("Item size has exceeded the maximum allowed size"));
        }
        self.check_condition(&item, params)?;
        let (pk, sk) = key(&item)?;
        self.0.entry(pk.into()).or_default().insert(sk.into(), item);
        Ok(json!({}))
    }

    fn check_condition(&self, keyed: &Value, params: &Value) -> Result<(), AwsError> {
        let Some(expression) = params["ConditionExpression"].as_str() else { return Ok(()) };
        if Condition::parse(expression, params)?.holds_for(self.get(keyed)?.unwrap_or(&Value::Null)) {
            return Ok(());
        }
        Err(AwsError::new("ConditionalCheckFailedException", "The conditional request failed"))
    }

    fn query(&self, params: &Value) -> Reply {
        let condition = Condition::parse(text(&params["KeyConditionExpression"]), params)?;
        let pk = condition.value_of("pk").ok_or_else(|| invalid("Query condition missed key schema element: pk"))?;
        let mut items: Vec<_> = self.0.get(pk).into_iter().flatten().collect();
        let is_forward = params["ScanIndexForward"] != false;
        if !is_forward {
            items.reverse();
        }
        if let Some(start) = params["ExclusiveStartKey"]["sk"]["S"].as_str() {
            items.retain(|(sk, _)| if is_forward { sk.as_str() > start } else { sk.as_str() < start });
        }

        let (mut page, mut bytes) = (Vec::new(), 0);
        for (_, item) in items.into_iter().filter(|(_, item)| condition.holds_for(item)) {
            page.push(item);
            bytes += size(item);
            // A full page names its last key, even when no item follows.
            if params["Limit"] == page.len() || bytes >= LARGEST_PAGE {
                return Ok(json!({"Items": page, "LastEvaluatedKey": {"pk": item["pk"], "sk": item["sk"]}}));
            }
        }
        Ok(json!({"Items": page}))
    }
}

fn key(keyed: &Value) -> Result<(&str, &str), AwsError> {
    let part = |name: &str, longest: usize| {
        let value = keyed[name]["S"].as_str().filter(|value| (1..=longest).contains(&value.len()));
        value.ok_or_else(|| invalid(format!("The key {name} is missing, empty or too long")))
    };
    Ok((part("pk", 2048)?, part("sk", 1024)?))
}

/// The two sides of `SET name = :value`.
fn assignment(update: &str) -> Option<(&str, &str)> {
    update.strip_prefix("SET ")?.split_once(" = ").filter(|(_, value)| !value.contains(' '))
}

/// Names and values count. Binary values come as Base64.
fn size(item: &Value) -> usize {
    let of_value = |value: &Value| text(&value["S"]).len() + text(&value["N"]).len() + text(&value["B"]).len() * 3 / 4;
    item.as_object().into_iter().flatten().map(|(name, value)| name.len() + of_value(value)).sum()
}

fn invalid(message: impl Into<String>) -> AwsError {
    AwsError::new("ValidationException", message)
}
