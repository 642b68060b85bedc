//! How a plan names a workload, and the rules that differ for one.

use serde_json::json;
use switchyard_core::{
    fleet::{Evidence, Health, Member, Pool, Resource, Write},
    ids::{Alias, Arn, Kind},
    input::Action,
    plan::{Plan, from_value, read},
    rules::{
        journal::Entry,
        poll::{Depth, EarlyReads},
        raise::raise,
        ready::has_just_met_counts,
    },
    run::{Counts, ResourceStatus, State},
};

use crate::given::*;

const CLUSTERS: &str = "arn: 'arn:aws:eks:*:111122223333:cluster/shop'";

fn with_resource(fields: &str, rest: &str) -> Result<Plan, String> {
    let text = format!(
        "name: shop\nregions: [us-east-1, us-west-2]\nactivate: [{{name: up, scale: {{resources: [{{{fields}}}]}}}}]\n{rest}"
    );
    read(text.as_bytes()).map_err(|all| all.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
}

fn workload_arn() -> Arn {
    "arn:aws:eks:us-west-2:111122223333:cluster/shop/shop/deployment/web".parse().unwrap()
}

#[test]
fn a_workload_is_read_however_it_is_spelled_and_is_written_back_the_same() {
    for workload in [
        "shop/deployment/web",
        "' Shop / Deployments / Web '",
        "shop/deployment.apps/web",
        "{us-west-2: shop/deploy/web, us-east-1: shop/deploy/web}",
        "{us-west-2: shop/deployment/web, us-east-1: old/rollout/web}",
    ] {
        let plan = with_resource(&format!("workload: {workload}, {CLUSTERS}"), "").unwrap();
        let placed = plan.scaled_in(&region(WEST)).remove(0);
        assert_eq!((placed.name.as_str(), placed.arn), ("web", workload_arn()), "{workload}");
        assert!(!plan.in_short().to_string().contains("cluster/shop/"), "{workload}");
        assert_eq!(from_value(&plan.in_short()).unwrap(), plan, "{workload}");
        assert_eq!(serde_json::from_value::<Plan>(json!(plan)).unwrap(), plan, "{workload}");
    }
}

#[test]
fn a_workload_that_cannot_be_scaled_is_refused_with_the_way_out() {
    let service = "arn: 'arn:aws:ecs:*:111122223333:service/shop/web'";
    let web = format!("workload: shop/deployment/web, {CLUSTERS}");
    for (fields, rest, why) in [
        (CLUSTERS.to_owned(), "", "add `workload: NAMESPACE/KIND/NAME`"),
        (format!("workload: web, {CLUSTERS}"), "", "write NAMESPACE/KIND/NAME"),
        (format!("workload: shop/daemonset/web, {CLUSTERS}"), "", "use deployment, statefulset or rollout"),
        (format!("workload: 'shop/deploy/web?a=b', {CLUSTERS}"), "", "is no workload's name"),
        (format!("workload: ../deploy/web, {CLUSTERS}"), "", "is no namespace"),
        (format!("workload: shop/deploy/web, {service}"), "", "workload: it goes with a cluster's ARN"),
        (format!("workload: {{us-east-1: shop/deploy/web}}, {CLUSTERS}"), "", "it names none in us-west-2"),
        (format!("workload: {{eu-west-1: shop/deploy/web}}, {CLUSTERS}"), "", "has no cluster in eu-west-1"),
        (format!("{web}, capacityMonitoringApproach: autoscalingMaxInLast24Hours"), "", "use sampledMaxInLast24Hours"),
        (web.clone(), "zonal: {resources: [up]}", "a shift cannot move Kubernetes workload web"),
    ] {
        says(with_resource(&fields, rest).unwrap_err(), why);
    }
}

#[test]
fn a_cluster_of_any_name_has_a_relay_of_its_own_that_lambda_can_name() {
    let relay = |name: &str| {
        let cluster: Arn = format!("arn:aws:eks:us-west-2:111122223333:cluster/{name}").parse().unwrap();
        cluster.relay(Alias::Write)
    };
    assert_eq!(relay("shop").as_str(), "arn:aws:lambda:us-west-2:111122223333:function:switchyard-eks-shop:write");
    assert_eq!(workload_arn().written_through(), relay("shop"));
    let [longest, one, other] = [49, 50, 100].map(|length| relay(&"a".repeat(length)).name().to_owned());
    assert_eq!([longest.len(), one.len(), other.len()], [64; 3]);
    assert!(longest != one && one != other);
}

#[test]
fn a_standby_that_was_parked_at_zero_under_an_hpa_goes_back_to_zero() {
    for level in [1, 8] {
        let (before, at) = (capacity("2/0/10"), minute(0));
        let writes = raise(Kind::Workload, before, level, Some(0)).writes;
        assert_eq!(writes.last(), Some(&Write::Desired(level.max(2))));
        let hold = hold("shop", Action::Drill, level, at);
        let entry = Entry::with_hold(None, &workload_arn(), hold, at, before, &writes).unwrap();
        let released = entry.without(|_| true, at).release(before.after(&writes));
        assert_eq!(released.writes.last(), Some(&Write::Desired(0)), "{level}");
    }
}

fn pods(count: u32) -> Vec<Member> {
    tasks(0..count).into_iter().map(|pod| Member { health: Health::Healthy, ..pod }).collect()
}

#[test]
fn behind_targets_that_are_nodes_one_of_the_cluster_s_own_must_be_healthy() {
    let pool =
        Pool { target_groups: vec![target_group("web")], hosts: Some(["i-own".into()].into()), ..Pool::default() };
    let resource = Resource { pools: vec![pool], members: Some(pods(4)), ..service(4, 4, &[]) };
    for (targets, state) in [
        (vec![target("i-own", 30080, "healthy")], State::Ready),
        (vec![target("i-own", 30080, "unhealthy"), target("i-other", 30080, "healthy")], State::Pending),
        (vec![], State::Pending),
    ] {
        let mut row = raised(4, 4);
        poll(&mut row, &resource, &evidence(&pods(4), &[("web", targets)]));
        assert_eq!(row.state, state, "{}", row.reason);
    }
}

#[test]
fn counts_that_may_be_about_to_change_are_not_ready() {
    let unsettled = Some("its controller has yet to see its last change".into());
    let resource = Resource { unsettled, members: Some(pods(4)), ..service(4, 4, &[]) };
    let mut row = raised(4, 4);
    poll(&mut row, &resource, &Evidence { members: Some(pods(4)), ..Evidence::default() });
    assert_eq!(row.state, State::Pending);
    says(&row.reason, "4 of 4 healthy, but its controller");
}

#[test]
fn a_poll_reads_the_targets_of_only_a_few_workloads_that_cannot_be_ready() {
    let (row, early_reads) = (ResourceStatus { arn: workload_arn(), ..raised(4, 4) }, EarlyReads::default());
    let depth = |available| early_reads.limit(Depth::Needed, &row, &service(4, available, &["web"]), minute(0));
    assert_eq!((0..100).filter(|_| depth(1) == Depth::Needed).count(), 5);
    assert_eq!([depth(3), depth(4)], [Depth::Counts, Depth::Needed]);
}

#[test]
fn only_counts_that_were_short_have_just_been_met() {
    for (before, available, expected) in [(None, 4, true), (Some(3), 4, true), (Some(4), 4, false), (Some(1), 3, false)]
    {
        let counts = before.map(|running| Counts { desired: 4, running, healthy: None });
        let row = ResourceStatus { counts, ..raised(4, 4) };
        assert_eq!(has_just_met_counts(&row, &service(4, available, &["web"])), expected, "{before:?} to {available}");
    }
}
