//! The one way in which a scenario says what a value should look like.

use serde_json::Value;
use wildmatch::WildMatch;

/// Whether `actual` fits `pattern`:
///
/// - a mapping names only the fields that matter, and a list gives every item in order;
/// - text may hold `*`, or compare with a number, as in `">= 3"`;
/// - against a list, a number or comparison is about its length, and anything else must fit one item.
pub fn fits(pattern: &Value, actual: &Value) -> bool {
    match (pattern, actual) {
        (Value::Array(wanted), Value::Array(items)) => {
            wanted.len() == items.len() && wanted.iter().zip(items).all(|(pattern, item)| fits(pattern, item))
        }
        (_, Value::Array(items)) => {
            compare(pattern, items.len() as f64).unwrap_or_else(|| items.iter().any(|item| fits(pattern, item)))
        }
        (Value::Object(wanted), Value::Object(_)) => wanted.iter().all(|(name, pattern)| fits(pattern, &actual[name])),
        (Value::String(wanted), Value::String(text)) => matches(wanted, text),
        _ => actual.as_f64().and_then(|number| compare(pattern, number)).unwrap_or(pattern == actual),
    }
}

pub fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

pub fn contains(text: &str, part: &str) -> bool {
    matches(&format!("*{part}*"), text)
}

/// Every key and scalar in a value, unescaped, one a line.
pub fn words(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(words).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| format!("{name}: {}", words(field))).collect(),
        other => format!("{other}\n"),
    }
}

/// `None` if the pattern is not about a number.
fn compare(pattern: &Value, actual: f64) -> Option<bool> {
    if let Some(wanted) = pattern.as_f64() {
        return Some(actual == wanted);
    }
    let (operator, bound) = pattern.as_str()?.split_once(' ')?;
    let bound: f64 = bound.parse().ok()?;
    match operator {
        "<" => Some(actual < bound),
        "<=" => Some(actual <= bound),
        ">" => Some(actual > bound),
        ">=" => Some(actual >= bound),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn patterns_accept_and_refuse() {
        let actual = json!({"name": "checkout", "desired": 4, "min": null, "shifts": [{"kind": "manual"}]});
        for (pattern, expected) in [
            (json!({"name": "check*", "desired": ">= 4", "min": null}), true),
            (json!({"shifts": 1}), true),
            (json!({"shifts": {"kind": "manual"}}), true),
            (json!({"shifts": [{"kind": "manual"}]}), true),
            (json!({"name": "check"}), false),
            (json!({"desired": "< 4"}), false),
            (json!({"desried": 4}), false),
            (json!({"min": 0}), false),
            (json!({"shifts": []}), false),
            (json!({"shifts": {"kind": "autoshift"}}), false),
        ] {
            assert_eq!(fits(&pattern, &actual), expected, "{pattern}");
        }
    }
}
