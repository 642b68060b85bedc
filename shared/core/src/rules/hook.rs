//! What a hook's reply means.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HookStatus {
    Done,
    /// Call again.
    Pending,
    /// Call again, as after an error that the function raised.
    Error,
    /// Do not call again.
    Failed,
}

pub fn hook_status(reply: &Value) -> HookStatus {
    // A function that encodes its own reply has it encoded twice.
    if let Some(inner @ Value::Object(_)) = reply.as_str().and_then(|text| serde_json::from_str(text).ok()) {
        return hook_status(&inner);
    }
    // Go and .NET capitalise the fields of a reply.
    let fields = |name: &'static str| {
        let named = reply.as_object().into_iter().flatten().filter(move |(key, _)| key.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value)
    };
    let says = |value: &Value, word: &str| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(word));
    let code = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    if fields("status").any(|status| says(status, "failed") || says(status, "error")) {
        HookStatus::Failed
    } else if fields("statusCode").filter_map(code).any(|code| code >= 400.0) {
        HookStatus::Error
    } else if says(&reply["status"], "pending") {
        HookStatus::Pending
    } else {
        HookStatus::Done
    }
}
