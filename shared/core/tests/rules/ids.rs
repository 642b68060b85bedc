//! ARNs, Regions, zones, lengths of time, and the wording of errors.

use switchyard_core::{
    error::{one_line, suggest},
    ids::{AccountId, Arn, Deployment, Kind, Region, Span, Starter, share},
};

use crate::given::*;

#[test]
fn an_arn_of_any_partition_gives_its_kind_region_and_name() {
    let cases = [
        ("ecs", "service/shop/web", Kind::Service, "shop", "web"),
        ("autoscaling", "autoScalingGroup:1f2e:autoScalingGroupName/my hosts/a", Kind::Group, "", "my hosts/a"),
        ("elasticloadbalancing", "loadbalancer/app/front/50dc", Kind::LoadBalancer, "", "front"),
        ("elasticloadbalancing", "loadbalancer/net/front/50dc", Kind::LoadBalancer, "", "front"),
        ("lambda", "function:move:live", Kind::Function, "", "move"),
        ("cloudwatch", "alarm:5xx: east > 1%", Kind::Alarm, "", "5xx: east > 1%"),
    ];
    for (partition, place) in [("aws", WEST), ("aws-cn", "cn-northwest-1"), ("aws-us-gov", "us-gov-west-1")] {
        for (service, resource, kind, cluster, name) in cases {
            let text = format!("arn:{partition}:{service}:{place}:111122223333:{resource}");
            let arn: Arn = format!(" {text}\r\n").parse().unwrap();
            assert_eq!((arn.as_str(), arn.kind(), arn.cluster(), arn.name()), (&*text, kind, cluster, name));
            assert_eq!((arn.region(), arn.account().as_str()), (Some(&region(place)), "111122223333"));
        }
        let role: Arn = format!("arn:{partition}:iam::111122223333:role/ops/switchyard").parse().unwrap();
        assert_eq!((role.kind(), role.region()), (Kind::Role, None));
    }
}

#[test]
fn a_malformed_arn_is_refused_with_the_form_to_use() {
    let good = service_arn(WEST, "web").to_string();
    let cases = [
        ("web".into(), "service/CLUSTER/NAME"),
        (good.replace("shop/", ""), "service/CLUSTER/NAME"),
        (good.replace("web", "*"), "service/CLUSTER/NAME"),
        (good.replace(":aws:", ":AWS:"), "the partition is aws, aws-cn"),
        (good.replace(":aws:", ":aws-CN:"), "the partition is aws, aws-cn"),
        (good.replace(":aws:", ":aws-cn :"), "the partition is aws, aws-cn"),
        (good.replace("ecs", "s3"), "the service is one of ecs, autoscaling"),
        (good.replace(WEST, "us-west-2a"), "is not a Region"),
        (good.replace(WEST, "US-WEST-2"), "no capitals or spaces"),
        (good.replace(":1111", ": 1111"), "no capitals or spaces"),
        (good.replace(":1111", ":111"), "write its 12 digits"),
        (good.replace("web", "we\nb"), "on one line"),
        (good.replace("web", &"w".repeat(600)), "at most 600 characters"),
        (balancer_arn("front").as_str().replace("app/", ""), "loadbalancer/app/NAME/ID"),
        (balancer_arn("front").as_str().replace("app/", "gwy/"), "loadbalancer/app/NAME/ID"),
        (target_group("web"), "loadbalancer/app/NAME/ID"),
        (group_arn(WEST, "hosts").as_str().replace("hosts", ""), "autoScalingGroupName/NAME"),
        ("arn:aws:iam:us-west-2:111122223333:role/ops".into(), "arn:aws:iam::ACCOUNT:role/NAME"),
    ];
    for (text, way_out) in cases {
        says(text.parse::<Arn>().expect_err(&text), way_out);
    }
}

#[test]
fn a_group_that_is_made_again_keeps_its_identity() {
    let again: Arn = group_arn(WEST, "hosts").as_str().replace(":1111:", ":2222:").parse().unwrap();
    assert_eq!(again.identity(), group_arn(WEST, "hosts").identity());
    assert_ne!(again.identity(), group_arn(EAST, "hosts").identity());
    assert_ne!(again.identity(), group_arn(WEST, "others").identity());
}

#[test]
fn regions_accounts_and_zones_forgive_case_and_spaces_and_nothing_else() {
    assert_eq!(region(" US-Gov-West-1 ").as_str(), "us-gov-west-1");
    for text in ["", "us-west", "us-west-2a", "usw2-az1", "us--2", "west-2", &format!("us-{}-2", "w".repeat(40))] {
        says(text.parse::<Region>().expect_err(text), "write one like us-west-2");
    }
    assert_eq!(" 011122223333".parse::<AccountId>().unwrap().as_str(), "011122223333");
    says("1111-2222-33".parse::<AccountId>().unwrap_err(), "12 digits");
    let table = zone_table("cab");
    for typed in [" US-West-2A ", "usw2-az2"] {
        assert_eq!(table.find(typed).unwrap().to_string(), "us-west-2a (usw2-az2)");
    }
    assert_eq!(table.find(WEST), None);
}

#[test]
fn a_deployment_names_its_parts_in_its_own_partition() {
    let deployment: Deployment = "arn:aws-cn:states:cn-north-1:111122223333:stateMachine:yard".parse().unwrap();
    assert_eq!(deployment.execution("one"), "arn:aws-cn:states:cn-north-1:111122223333:execution:yard:one");
    assert_eq!(deployment.topic(), "arn:aws-cn:sns:cn-north-1:111122223333:yard");
    let other = deployment.in_region(&region("cn-northwest-1"));
    assert_eq!(other.command("drill shop"), "switchyard drill shop --region cn-northwest-1 --stack yard");
    assert_eq!(other.state_machine().parse(), Ok(other));
}

#[test]
fn lengths_of_time_are_whole_seconds_with_a_unit() {
    for (text, seconds, shown) in
        [("20s", 20, "20s"), ("15M", 900, "15m"), (" 90m ", 5400, "1h30m"), ("2d", 172_800, "48h")]
    {
        assert_eq!((text.parse(), &*Span(seconds).to_string()), (Ok(Span(seconds)), shown));
    }
    for text in ["", "15", "-5m", "500ms", "soon", "999years"] {
        says(text.parse::<Span>().expect_err(text), "like 20s, 15m or 2h");
    }
    assert_eq!(Span::between(minute(1), minute(0)), Span(0));
    assert_eq!([59, 119, 7199].map(|seconds| Span(seconds).rough().to_string()), ["59s", "1m", "1h"]);
}

#[test]
fn a_share_is_rounded_up_in_integers() {
    for (percent, count, expected) in [(110, 50, 55), (66, 12, 8), (1, 1, 1), (0, 9, 0), (10_000, u32::MAX, u32::MAX)] {
        assert_eq!(share(percent, count), expected, "{percent}% of {count}");
    }
}

#[test]
fn outside_text_becomes_one_harmless_line() {
    assert_eq!(one_line(" two\r\n\tlines\u{1b}[2J ", 20), "two lines [2J");
    assert_eq!([one_line("äöüäöü", 6), one_line("äöüäöüä", 6)], ["äöüäöü", "äöü..."]);
}

#[test]
fn a_misspelling_gets_the_closest_choice_or_else_all_of_them() {
    assert_eq!(suggest("Chekout", &["search", "checkout"]), "did you mean `checkout`?");
    assert_eq!(suggest("zzz", &["search", "checkout"]), "use one of search, checkout");
    assert_eq!(suggest("zzz", &[""; 0]), "there are none");
}

#[test]
fn a_zone_shows_its_region() {
    let cases = [
        ("us-east-1a", Some("us-east-1")),
        ("use1-az4", Some("us-east-1")),
        ("apne2-az1", Some("ap-northeast-2")),
        ("euc1-az2", Some("eu-central-1")),
        ("usgw1-az1", Some("us-gov-west-1")),
        ("us-east-1", None),
        ("az1", None),
        ("é-az1", None),
    ];
    for (zone, shown) in cases {
        assert_eq!(Region::of_zone(zone), shown.map(region), "{zone}");
    }
}

#[test]
fn an_executions_name_says_who_started_it() {
    for (name, starter) in [
        ("trigger-shop-expiry-01", Starter::Trigger),
        ("cli-restore-20260101", Starter::Command),
        ("cli-everywhere-restore-20260101", Starter::CommandEverywhere),
        ("branch-cli-activate-01", Starter::Run),
        ("triggered", Starter::Other),
        ("my-cli-run", Starter::Other),
    ] {
        assert_eq!(Starter::of(name), starter, "{name}");
    }
}
