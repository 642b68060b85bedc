//! `validate` and `rehearse`, on a plan with `exclusive` steps.

use crate::common::switchyard;

const PLAN: &str = include_str!("../incidents/plans/exclusive.yaml");

#[test]
fn both_sides_of_the_work_are_managed_and_each_mistake_has_its_way_out() {
    let valid = switchyard(&["validate", "-"], PLAN).succeeded().out;
    for part in ["3 exclusive resources", "mapping:e9212e77", "mapping:fa661eae", "events:*:111122223333:rule/nightly"]
    {
        assert!(valid.contains(part), "no {part:?} in {valid}");
    }
    let zonal = "zonal: {resources: [\"arn:aws:ecs:us-west-2:111122223333:service/shop/scheduler\"]}\nactivate:";
    for (from, to, expected) in [
        ("      allowOverlap: false\n", "", "allowOverlap"),
        (
            "us-west-2:111122223333:service/shop/scheduler",
            "us-west-2:111122223333:service/shop/web",
            "also in a scale step",
        ),
        ("activate:", zonal, "scheduler is also in a scale step or in `zonal`"),
        ("events:us-west-2:111122223333:rule/nightly", "ecs:us-west-2:111122223333:service/a/b", "or two rules"),
        ("events:us-west-2", "events:us-east-1", "nightly has no ARN in us-west-2"),
        ("event-source-mapping:e9212e77-", "function:", "unexpected kind (Lambda function)"),
        ("mapping:e9212e77-", "mapping:", "event-source-mapping:UUID"),
        ("- name: nightly", "- name: orders", "duplicate resource name \"orders\""),
    ] {
        switchyard(&["validate", "-"], PLAN.replacen(from, to, 1)).refused(expected);
    }
}

#[test]
fn a_rehearsal_invents_the_work_and_moves_it_there_and_back() {
    let overlapping = PLAN.replace("allowOverlap: false", "allowOverlap: true");
    for (plan, there) in [(PLAN, "runs in us-west-2 only"), (&overlapping, "may also run in us-east-1")] {
        let out = switchyard(&["rehearse", "-"], plan).succeeded().out;
        assert!(out.contains(there) && out.contains("runs in us-east-1 only"), "{out}");
    }
}
