//! `rehearse --incidents`, as a user runs it.

use std::fs;

use crate::common::{switchyard, switchyard_in};

const PLAN: &str = include_str!("../incidents/plans/dns.yaml");

#[test]
fn a_seed_always_prints_the_same_and_the_last_line_counts() {
    let play = || switchyard(&["rehearse", "-", "--incidents", "2", "--seed", "7"], PLAN).succeeded().out;
    let printed = play();
    assert!(printed.lines().last().unwrap().starts_with("2 incidents passed"), "{printed}");
    assert_eq!(play(), printed);
}

#[test]
fn a_failure_is_shrunk_and_saved_as_a_scenario_that_fails_the_same_way() {
    // The writer can move only west, and the traffic only east. So once they are apart, no command can mend that.
    let folder = tempfile::tempdir().unwrap();
    let plan = include_str!("../incidents/plans/database-dns.yaml");
    let one_way = plan
        .replace("    database:", "    onlyIn: us-west-2\n    database:")
        .replace("    dns:", "    onlyIn: us-east-1\n    dns:");
    fs::write(folder.path().join("shop.yaml"), one_way).unwrap();

    let found = switchyard_in(folder.path(), &["rehearse", "shop.yaml", "--incidents", "20", "--seed", "3"]);
    assert_eq!(found.exit, Some(1), "{}", found.err);
    assert!(found.out.trim_end().ends_with("passed, and 1 failed."), "{}", found.out);
    assert!(found.out.lines().count() < 12, "{}", found.out);
    let broken = found.out.lines().find_map(|line| line.strip_prefix("Failed: ")).unwrap().trim_end_matches('.');
    let file = found.out.lines().find_map(|line| line.strip_prefix("To play it again: switchyard rehearse ")).unwrap();

    let again = switchyard_in(folder.path(), &["rehearse", file]);
    assert_eq!(again.exit, Some(1));
    assert!(again.err.contains(broken), "{}", again.err);
}

#[test]
fn what_has_no_failover_to_play_is_refused() {
    switchyard(&["rehearse", "recovery", "--incidents", "1"], "").refused("needs a plan");
    switchyard(&["rehearse", "-", "--incidents", "0"], PLAN).refused("1..=1000000");
    switchyard(&["rehearse", "-", "--incidents", "1"], "name: shop\nregions: [us-east-1]\nsteps: []").refused("steps");
}
