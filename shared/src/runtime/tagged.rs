//! The events of a function that has several jobs. One key says which job is meant, and an event with none is refused.
//!
//! The tag is a key and not a field of our own, because EventBridge's events cannot be given one.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

#[derive(Deserialize)]
pub struct Tagged(Map<String, Value>);

impl Tagged {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn has_only(&self, key: &str) -> bool {
        self.has(key) && self.0.len() == 1
    }

    /// Whether an EventBridge schedule sent it.
    pub fn is_scheduled(&self) -> bool {
        self.0.get("source").is_some_and(|source| source == "aws.events")
    }

    pub fn whole<T: DeserializeOwned>(&self) -> Result<T, String> {
        T::deserialize(&self.0).map_err(|error| error.to_string())
    }

    /// A key that is missing reads as null.
    pub fn field<T: DeserializeOwned>(&self, key: &str) -> Result<T, String> {
        T::deserialize(self.0.get(key).unwrap_or(&Value::Null)).map_err(|error| format!("`{key}`: {error}"))
    }
}
