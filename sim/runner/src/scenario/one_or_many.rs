use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A list, whose brackets may be left off around a single item.
#[derive(Clone, Debug)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            list @ Value::Array(_) => Vec::deserialize(list),
            one => T::deserialize(one).map(|one| vec![one]),
        }
        .map(Self)
        .map_err(serde::de::Error::custom)
    }
}
