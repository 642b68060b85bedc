//! Whether what a run would add fits in what is free.

use switchyard_core::{
    error::Error,
    rules::fit::{self, Amount, Demand, Fit, Limit, Room, Size, Tasks, VCPU},
};

fn demand(name: &str, limit: Limit, needed: u64, wanted: u64) -> Demand {
    Demand { limit, names: vec![name.into()], amount: Amount { needed, wanted } }
}

fn subnets(letters: &str) -> Limit {
    Limit::Addresses(letters.chars().map(String::from).collect())
}

#[test]
fn a_shortfall_gives_both_figures_and_the_quotas_code() {
    let total = demand("web", Limit::Vcpus(fit::FARGATE), 30 * VCPU + 256, 40 * VCPU);
    let short = "needs 30.25 more Fargate On-Demand vCPUs for web, and 30 of 40 are free (quota L-3032A538)";
    assert_eq!(fit::judge(&total, Ok(Room { size: 40 * VCPU, used: Some(10 * VCPU) })), Fit::Short(short.into()));
}

#[test]
fn only_room_that_is_known_to_be_free_fits() {
    let room = |size, used| Ok(Room { size, used });
    for (room, expected) in [
        (room(20, Some(10)), "Fits"),
        (room(20, Some(11)), "Tight"),
        (room(20, Some(15)), "Short"),
        (room(20, Some(25)), "Short"),
        (room(20, None), "Unknown"),
        (room(5, None), "Short"),
        (Err(Error::too_slow()), "Unknown"),
    ] {
        let fit = fit::judge(&demand("web", Limit::Hosts("hosts".into()), 6, 10), room.clone());
        assert!(format!("{fit:?}").starts_with(expected), "{room:?}: {fit:?}");
    }
}

#[test]
fn subnets_are_charged_for_all_who_can_use_no_other() {
    let demands = [("ab", 4), ("a", 3), ("bc", 5), ("d", 7), ("e", 0)];
    let totals = fit::totals(&demands.map(|(list, count)| demand(list, subnets(list), count, count)));
    let totals: Vec<_> = totals.into_iter().map(|total| (total.limit, total.amount.needed)).collect();
    assert_eq!(totals, [("ab", 7), ("a", 3), ("bc", 5), ("d", 7), ("abc", 12)].map(|(list, sum)| (subnets(list), sum)));
}

#[test]
fn an_optional_resource_counts_once_a_needed_one_shares_its_limit() {
    for (needed, total) in [(0, 0), (8, 16)] {
        let demands = [demand("optional", subnets("a"), 0, 8), demand("other", subnets("a"), needed, 8)];
        assert_eq!(fit::totals(&demands)[0].amount.needed, total);
    }
}

#[test]
fn hosts_lie_between_an_empty_cluster_and_a_full_one() {
    let host = Size { cpu: 2 * VCPU, memory: 8192 };
    for (cpu, memory, running, added, today, needed, wanted) in [
        (1024, 512, 2, 10, 1, 5, 5),
        (1024, 512, 2, 10, 4, 2, 5),
        (1024, 512, 2, 10, 9, 0, 5),
        (256, 4096, 0, 3, 0, 2, 2),
        (600, 0, 0, 3, 0, 1, 1),
        (1024, 512, 8, 0, 1, 0, 0),
    ] {
        let tasks = Tasks { size: Size { cpu, memory }, running, added: Amount { needed: added, wanted: added } };
        assert_eq!(fit::hosts_to_add(&[tasks], host, today), Amount { needed, wanted }, "{tasks:?} on {today}");
    }
}

#[test]
fn special_instance_families_are_outside_the_standard_quota() {
    assert!(["m7i.large", "c7gn.xlarge", "im4gn.large", "t4g.nano"].into_iter().all(fit::is_standard));
    assert!(
        !["g5.xlarge", "inf2.xlarge", "mac2.metal", "trn1.2xlarge", "x2idn.metal"].into_iter().any(fit::is_standard)
    );
}
