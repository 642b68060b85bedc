//! What a hook's reply means.

use serde_json::json;
use switchyard_core::rules::hook::{HookStatus::*, hook_status};

#[test]
fn a_reply_that_reports_a_failure_is_never_done() {
    let cases = [
        (json!(null), Done),
        (json!("ok"), Done),
        (json!({"status": "done", "failed": 0, "error": null}), Done),
        (json!({"statusCode": 399}), Done),
        (json!({"status": " Pending", "statusCode": 202}), Pending),
        (json!({"statusCode": 400}), Error),
        (json!({"status": "done", "StatusCode": "503"}), Error),
        (json!({"status": "failed"}), Failed),
        (json!({"Status": "ERROR ", "statusCode": 500}), Failed),
        (json!(r#"{"status": "Failed"}"#), Failed),
    ];
    for (reply, meant) in cases {
        assert_eq!(hook_status(&reply), meant, "{reply}");
    }
}
