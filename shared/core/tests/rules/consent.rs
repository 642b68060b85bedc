//! An offer to lose data is read back from a cause, as the command of the plan that a person typed.

use switchyard_core::rules::consent::{TO_LOSE_DATA, asked_for, without_offers};

#[test]
fn every_whole_offer_is_taken_out_of_a_cause_and_their_flags_add_up() {
    let offer = |flags| format!("why. {TO_LOSE_DATA}, run `switchyard resume core {flags} --region us-west-2`");
    let console = r#", or start an execution in us-west-2 with {"plan":"core","action":"resume"}"#;
    let needs_a_new_plan = format!("why. {TO_LOSE_DATA}, set `allowDataLoss: true`, and run `switchyard resume core`");
    let cut_short = format!("why. {TO_LOSE_DATA}, run `switchyard resume core --ungra...");
    for (cause, rest, flags) in [
        (offer("--ungraceful"), "why", Some("--ungraceful")),
        (offer("--accept-lag") + console + ". More", "why. More", Some("--accept-lag")),
        (offer("--accept-lag") + ". " + &offer("--ungraceful"), "why. why", Some("--ungraceful --accept-lag")),
        (needs_a_new_plan.clone(), &needs_a_new_plan, None),
        (cut_short.clone(), &cut_short, None),
    ] {
        assert_eq!(without_offers(&cause), rest);
        let command = asked_for(&cause, "company").map(|input| input.command_line());
        assert_eq!(command, flags.map(|flags| format!("resume company {flags}")), "{cause}");
    }
}
