//! The commands that read and write plan files. Here: `validate`, `schema`, and what any file may throw at them.

mod common;
mod exclusive;
mod import;
mod incidents;
mod init;
mod kubernetes;
mod several;
mod snapshot;
mod traffic;

use std::{fs, process::Command};

use common::{Ran, fixture, golden, switchyard, switchyard_in};
use serde_json::{Value, json};
use switchyard_shared::plan::{self, Plan};

const SHOP: &str = include_str!("../../examples/shop.yaml");

fn validate(plan: impl AsRef<[u8]>) -> Ran {
    switchyard(&["validate", "-", "--json"], plan)
}

/// 1,000 resources with the names that CloudFormation gives, in the Regions with the longest names.
fn largest(arn: impl Fn(&str, &str, usize) -> String) -> String {
    let resource = |n| {
        let name = format!("storefront-production-Worker{n:04}-1A2B3C4D5E6F");
        let [a, b] = ["ap-southeast-1", "ap-southeast-2"].map(|region| arn(region, &name, n));
        format!(
            "        - name: worker-{n:04}\n          targetPercent: 150\n          arns:\n            - {a}\n            - {b}\n"
        )
    };
    let head = "name: big\nregions: [ap-southeast-1, ap-southeast-2]\nactivate:\n  - name: grow\n    scale:\n      resources:\n";
    format!("{head}{}zonal: {{resources: [grow]}}\n", (0..1000).map(resource).collect::<String>())
}

#[test]
fn a_valid_plan_gets_a_summary_and_a_value_for_each_account() {
    golden("validate.txt", &switchyard(&["validate", "-"], fixture("everything.yaml")).succeeded().out);
    let value = validate(SHOP).succeeded().json();
    assert_eq!(value["managedResources"], "arn:aws:ecs:*:111122223333:service/shop/*");
}

#[test]
fn several_plans_get_one_value_and_each_bad_one_is_named() {
    let other = SHOP.replace("name: shop", "name: blog").replace("service/shop/", "service/blog/");
    let said = switchyard(&["validate", "examples/shop.yaml", "-", "--json"], &other).succeeded().json();
    let patterns = ["blog", "shop"].map(|cluster| format!("arn:aws:ecs:*:111122223333:service/{cluster}/*"));
    assert_eq!(said["managedResources"], patterns.join(","));
    assert_eq!([&said["plans"][0]["plan"], &said["plans"][1]["plan"]], ["shop", "blog"]);
    assert!(switchyard(&["validate", "examples/shop.yaml", "-"], SHOP).succeeded().out.contains("has the same name"));
    let bad = switchyard(&["validate", "-", "examples/shop.yaml", "absent.yaml"], "");
    bad.refused("the file is empty");
    bad.refused("cannot read absent.yaml");
}

#[test]
fn an_actions_help_has_only_the_flags_that_it_takes() {
    for (action, has, lacks) in [
        ("activate", "--accept-lag", "Move traffic first"),
        ("shift", "Move traffic first", "--accept-lag"),
        ("unshift", "Return traffic", "--accept"),
        ("restore", "--everywhere", "--ungraceful"),
    ] {
        let help = switchyard(&[action, "-h"], "").succeeded().out;
        assert!(help.contains(has) && !help.contains(lacks), "{help}");
    }
}

#[test]
fn help_lists_each_command_under_its_job() {
    let help = switchyard(&["--help"], "").succeeded().out;
    let job = |name: &str| {
        let lines = help.split("\n\n").find(|part| part.starts_with(name)).unwrap().lines().skip(1);
        lines.filter_map(|line| line.split(' ').nth(2).filter(|word| !word.is_empty())).collect::<Vec<_>>()
    };
    assert_eq!(job("Put capacity back:"), ["restore", "unshift"]);
    assert_eq!(job("Other:"), ["completions"], "give each new command a job");
    assert!(job("Options of every command:").contains(&"-y,") && !help.contains("serve"), "{help}");
}

#[test]
fn a_signed_approval_s_gaps_are_pointed_out_and_a_rehearsal_finds_its_people() {
    let notes = validate(include_str!("../incidents/plans/side-by-side.yaml")).succeeded().json()["notes"].to_string();
    assert!(
        notes.contains("cannot choose their own") && notes.contains("orders-db needs no signed approval"),
        "{notes}"
    );

    let plan = r#"{name: shop, regions: [us-east-1, us-west-2], activate: [
        {name: a, approval: {by: ["arn:aws:iam::999988887777:user/ana", "arn:aws:iam::999988887777:role/x/lead"], people: 3}},
        {name: b, approval: {people: 2}}]}"#;
    let played = switchyard(&["rehearse", "-"], plan).succeeded();
    for names in ["lead/person-2", "approved by person-"] {
        assert!(played.out.contains(names), "{}", played.out);
    }
}

#[test]
fn a_maximum_target_that_caps_a_shift_is_pointed_out() {
    let capped = SHOP.replace("targetPercent: 120", "maximumTarget: 1");
    assert_eq!(validate(&capped).succeeded().json()["notes"], json!([]));
    let shifted = switchyard(&["validate", "-"], capped + "zonal: {resources: [scale-up]}\n").succeeded();
    assert!(shifted.out.contains("also caps a shift, for search (1)."), "{}", shifted.out);
}

#[test]
fn each_mistake_names_its_file_line_and_field() {
    let folder = tempfile::tempdir().unwrap();
    for (right, wrong, said) in [
        ("targetPercent", "targetpercent", "13: activate[0].scale.resources[1].targetpercent: unknown field"),
        ("120 #", "0 #", "13: activate[0].scale.resources[1].targetPercent: 0 is out of range"),
        ("timeout: 15m", "timeout: 15", "9: activate[0].scale.timeout: \"15\" is not a length of time"),
        ("shop/cart", "blog/search", "14: activate[0].scale.resources[2]: duplicate resource name"),
        ("shop/cart", "cart", "14: activate[0].scale.resources[2]: malformed ARN \"arn:aws:ecs:*:"),
        ("ecs:*", "ecs:us-east-1", "11: activate[0].scale.resources[0]: write one ARN with `*`"),
        ("- arn: arn:aws:ecs:*", "- arn: arn:aws:ecs:us-east-1", "12: activate[0].scale.resources[1].arn: write one"),
        ("targetPercent: 120", "arns: []", "13: activate[0].scale.resources[1].arns: give `arn` or `arns`, not both"),
        (
            "ecs:*:111122223333:service/shop/search",
            "rds:*:111122223333:db:search",
            "12: activate[0].scale.resources[1].arn: this is the ARN of an unexpected kind",
        ),
        (
            "activate:",
            "zonal:\n  resources:\n    - arn:aws:ecs:*:111122223333:service/a/b\n    - grow\n    - scale-up\nactivate:",
            "9: zonal.resources[1]: \"grow\" is neither",
        ),
        ("120 #", "120% #", "13: activate[0].scale.resources[1].targetPercent: write a whole number"),
        ("[us-east-1, us-west-2]", "us-east-1, us-west-2", "3: regions: a list goes here"),
        ("targetPercent: 120", "minimumTarget: 5001", "13: activate[0].scale.resources[1].minimumTarget: 5001 passes"),
        ("timeout: 15m", "minimumTarget: 5001", "9: activate[0].scale.minimumTarget: 5001 passes"),
        ("name: scale-up", "name: !Ref Step", "7: "),
        (
            "111122223333:service/shop/cart",
            "444455556666:service/shop/cart",
            "1: accounts: 111122223333 and 444455556666 cannot",
        ),
        ("name: shop", "name: shop\nname: shop", "3: "),
    ] {
        fs::write(folder.path().join("shop.yaml"), SHOP.replace(right, wrong)).unwrap();
        switchyard_in(folder.path(), &["validate", "shop.yaml"]).refused(&format!("shop.yaml:{said}"));
    }
    switchyard_in(folder.path(), &["validate", "absent.yaml"]).refused("cannot read absent.yaml");
}

#[test]
fn a_file_as_people_save_it_is_the_same_plan() {
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let savings: [Save; 5] = [
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        &|text| utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes),
        &|text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
        &|text| text.replace('\n', "  \n\n").trim_end().into(),
        &|text| format!("{}{text}", "# A long comment.\n".repeat(500)).into(),
    ];
    let arc = fixture("arc/pilot-light.json");
    let (plan, imported) = (validate(SHOP).out, switchyard(&["import", "-"], &arc).out);
    for save in savings {
        assert_eq!(validate(save(SHOP)).succeeded().out, plan);
        assert_eq!(switchyard(&["import", "-"], save(&arc)).succeeded().out, imported);
    }
    assert_eq!(validate(format!("{SHOP}triggers:\n#  - when: autoshift\n")).out, plan);
    assert_eq!(validate(SHOP.replace("120", "\"120\"").replace("15m", "15 Minutes")).out, plan);
}

#[test]
fn a_star_for_the_region_gives_the_same_plan_as_both_arns() {
    let arn = |service: &str, rest: &str| format!("arn:aws:{service}:*:111122223333:{rest}");
    let both = |arn: &str| ["us-east-1", "us-west-2"].map(|region| arn.replacen('*', region, 1));
    let (cart, hook, db) = (arn("ecs", "service/shop/cart"), arn("lambda", "function:f:live"), arn("rds", "db:orders"));
    let (group, alarm) =
        (arn("autoscaling", "autoScalingGroup:*:autoScalingGroupName/web"), arn("cloudwatch", "alarm:a"));
    let plan = |resources: Value, hook: Value, database: Value, alarms: Value, zonal: Value| {
        let steps = json!([
            {"name": "grow", "scale": {"resources": resources}}, {"name": "call", "lambda": hook},
            {"name": "promote", "database": database}, {"name": "wait", "alarms": {"arns": alarms}},
        ]);
        json!({"name": "shop", "activate": steps, "zonal": {"resources": zonal}, "regions": ["us-east-1", "us-west-2"]})
    };
    let payload = json!({"arn": hook, "arns": both(&hook), "resources": [cart]});
    let short = plan(
        json!([cart, {"arn": group, "name": "site", "targetPercent": 150}]),
        json!({"arn": hook, "payload": payload}),
        json!({"arn": db, "allowDataLoss": false}),
        json!([alarm]),
        json!([cart]),
    );
    let long = plan(
        json!([{"name": "cart", "arns": both(&cart)}, {"name": "site", "arns": both(&group), "targetPercent": 150}]),
        json!({"arns": both(&hook), "payload": payload}),
        json!({"arns": both(&db), "allowDataLoss": false}),
        json!(both(&alarm)),
        json!(both(&cart)),
    );
    let stored: Plan = serde_json::from_value(long).unwrap();
    assert_eq!(plan::read(short.to_string().as_bytes()).unwrap(), stored);
    assert_eq!(plan::from_value(&short).unwrap(), stored);
    let drafted = stored.in_short();
    assert_eq!(drafted["activate"].as_array().unwrap()[..3], short["activate"].as_array().unwrap()[..3]);
    assert_eq!(plan::from_value(&drafted).unwrap(), stored);
}

#[test]
fn words_in_a_payload_stay_words() {
    let with =
        |payload| validate(fixture("everything.yaml").replace("{record: shop.example.com}", payload)).succeeded().out;
    assert_eq!(with("{country: NO, state: off, code: 007}"), with("{country: 'NO', state: 'off', code: '007'}"));
}

#[test]
fn oversized_files_deep_nesting_and_alias_bombs_are_refused() {
    let payload = |value: &str| {
        format!("name: a\nregions: []\nactivate:\n  - name: a\n    lambda:\n      arns: []\n      payload:\n{value}")
    };
    let level = |n| format!("        k{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    let laughs = format!("        k0: &a0 [x]\n{}", (1..20).map(level).collect::<String>());
    let wide = format!("        a: &a {}\n        b: [{}]", "x".repeat(400_000), ["*a"; 40_000].join(","));
    let indented: String = (0..900).map(|n| format!("        {}k:\n", " ".repeat(n))).collect();
    let anchors = format!(
        "        k: {}{}{}",
        (0..20).map(|n| format!("&a{n} [")).collect::<String>(),
        "a,".repeat(20_000),
        "]".repeat(20)
    );
    let brackets = format!("        k: {}", "[".repeat(900_000));
    for command in ["validate", "import"] {
        switchyard(&[command, "-"], vec![b'#'; 3_000_000]).refused("limit of 1 MB");
        for bomb in [&laughs, &wide, &indented, &anchors, &brackets] {
            switchyard(&[command, "-"], payload(bomb)).refused("limit on nesting");
        }
    }
}

#[test]
fn a_file_that_is_no_plan_is_told_what_it_is() {
    validate("").refused("the file is empty");
    validate(fixture("arc/pilot-light.json")).refused("switchyard import");
    validate(b"name: caf\xe9\n").refused("UTF-8");
    validate(format!("{SHOP}---\n{SHOP}")).refused("a second document");
    switchyard(&["import", "-"], SHOP).refused("get-plan");
}

#[test]
fn text_from_a_file_cannot_steer_the_terminal() {
    let trap = r#""\e[2J\x9b\u202Ex\nerror: fake""#;
    for plan in [
        SHOP.replace("name: scale-up", &format!("name: {trap}")),
        format!("{SHOP}{trap}: 1"),
        SHOP.replace("15m", trap),
    ] {
        let ran = switchyard(&["validate", "-"], plan);
        ran.refused("fake");
        assert!(ran.err.lines().count() == 1 && !ran.err.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{:?}", ran.err);
    }
}

#[test]
fn a_thousand_services_or_groups_fit_and_one_more_does_not() {
    let services =
        largest(|region, name, _| format!("arn:aws:ecs:{region}:111122223333:service/storefront-production/{name}"));
    let groups = largest(|region, name, n| {
        let uuid = format!("a1b2c3d4-5678-40ab-8def-{n:012}");
        format!("arn:aws:autoscaling:{region}:111122223333:autoScalingGroup:{uuid}:autoScalingGroupName/{name}")
    });
    assert_eq!(validate(&services).succeeded().json()["widened"], json!([]));
    assert_eq!(validate(&groups).succeeded().json()["widened"].as_array().unwrap().len(), 10);
    let extra = "[grow, 'arn:aws:ecs:ap-southeast-1:111122223333:service/a/b']";
    validate(services.replace("[grow]", extra))
        .refused("6: activate[0].scale.resources: 1001 resources pass the limit of 1,000");
}

#[test]
fn apply_accepts_a_plan_under_the_value_that_validate_prints() {
    let text = fixture("everything.yaml");
    let plan = plan::read(text.as_bytes()).unwrap();
    let value = validate(&text).json();
    for region in &plan.regions {
        let deployment = format!("arn:aws:states:{region}:111122223333:stateMachine:switchyard").parse().unwrap();
        let value = value["managedResources"].as_str().unwrap();
        assert_eq!(plan.out_of_reach(&deployment, value), []);
        assert_ne!(plan.out_of_reach(&deployment, value.split_once(',').unwrap().1), []);
    }
}

#[tokio::test]
async fn the_shipped_schema_is_current_and_accepts_the_examples() {
    golden("../../plan.schema.json", &switchyard(&["schema"], "").succeeded().out);

    // Ministack's Python comes with a validator.
    let python = switchyard_ministack::python().await.unwrap();
    let script = "import json, sys, jsonschema
validator = jsonschema.Draft7Validator(json.load(open('plan.schema.json')))
validator.check_schema(validator.schema)
print(*(validator.is_valid(json.loads(plan)) for plan in sys.argv[1:]))";
    let plans = ["everything.yaml", "arc/active-active.yaml", "arc/pilot-light.yaml", "kubernetes/plan.yaml"];
    let right: Vec<_> = plans.map(fixture).into_iter().chain([SHOP.into()]).collect();
    let wrong = [("targetPercent", "percent"), ("120", "high"), ("ecs:*", "ecs:us-east-1"), ("- arn: ", "- name: ")];
    let wrong = wrong.map(|(right, wrong)| SHOP.replace(right, wrong));
    let plans = right.iter().chain(&wrong).map(|plan| serde_saphyr::from_str::<Value>(plan).unwrap().to_string());
    let output = Command::new(python).args(["-c", script]).args(plans).output().unwrap();
    assert_eq!(Ran::from(output).succeeded().out.trim(), "True True True True True False False False False");
}
