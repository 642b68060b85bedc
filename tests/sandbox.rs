//! `sandbox` and `rehearse` as processes: what they pass on, how they exit, and that they leave nothing behind.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpStream,
    process::{Command, Output, Stdio},
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tokio::time::{Instant, sleep};

fn switchyard(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_switchyard"));
    command.args(arguments).stdin(Stdio::null());
    command
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&[output.stdout.as_slice(), &output.stderr].concat()).into()
}

fn rehearse(text: &str) -> Output {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("mine.yaml"), text).unwrap();
    switchyard(&["rehearse", "mine.yaml"]).current_dir(&dir).output().unwrap()
}

#[test]
fn a_sandbox_hides_our_aws_settings_and_exits_with_its_commands_status() {
    let script = "switchyard apply examples/shop.yaml && env && exit 7";
    let inherited = [("AWS_PROFILE", "inherited"), ("AWS_SESSION_TOKEN", "inherited"), ("AWS_REGION", "inherited")];
    let output = switchyard(&["sandbox", "--", "sh", "-c", script]).envs(inherited).output().unwrap();
    assert_eq!(output.status.code(), Some(7), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(!said(&output).contains("=inherited") && said(&output).contains("AWS_REGION=us-west-2"));
}

#[tokio::test]
async fn no_signal_leaves_the_engine_running() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGKILL] {
        let script = "echo ${AWS_ENDPOINT_URL#http://}; exec cat";
        let mut command = switchyard(&["sandbox", "--", "sh", "-c", script]);
        let mut sandbox = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let _open = sandbox.stdin.take();
        let engine = BufReader::new(sandbox.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        TcpStream::connect(&engine).unwrap();

        kill(Pid::from_raw(sandbox.id().cast_signed()), signal).unwrap();
        assert_eq!(sandbox.wait().unwrap().code(), (signal != Signal::SIGKILL).then_some(128 + signal as i32));
        let deadline = Instant::now() + Duration::from_secs(10);
        while TcpStream::connect(&engine).is_ok() {
            assert!(Instant::now() < deadline, "the engine outlived {signal}");
            sleep(Duration::from_millis(50)).await;
        }
    }
}

#[test]
fn a_rehearsal_needs_no_python_and_ministack_says_that_it_does() {
    let empty = tempfile::tempdir().unwrap();
    let bare = |arguments| {
        switchyard(arguments).env_clear().envs(["HOME", "PATH"].map(|name| (name, empty.path()))).output().unwrap()
    };
    let output = bare(&["rehearse"]);
    assert!(output.status.success() && said(&output).contains("The rehearsal passed"), "{}", said(&output));
    let output = bare(&["rehearse", "--ministack"]);
    assert!(!output.status.success() && said(&output).contains("needs Python 3.10 or later"), "{}", said(&output));
}

#[test]
fn a_rehearsal_takes_none_of_our_aws_settings() {
    let inherited = ["AWS_PROFILE", "AWS_REGION", "AWS_CONFIG_FILE", "AWS_ENDPOINT_URL", "SWITCHYARD_STACK"];
    let plain = switchyard(&["rehearse", "recovery"]).output().unwrap();
    let output =
        switchyard(&["rehearse", "recovery"]).envs(inherited.map(|name| (name, "inherited"))).output().unwrap();
    assert!(output.status.success(), "{}", said(&output));
    assert_eq!(said(&output), said(&plain));
}

#[test]
fn a_bad_scenario_exits_2_and_an_unmet_expectation_1() {
    let fleet = "fleet: {services: [{name: web, region: us-west-2}]}\nsteps:\n";
    for (step, exit, text) in [
        ("- expect: {fleat: {}}", 2, "did you mean"),
        ("- expect: {fleet: {web: {desired: 3}}}", 1, "expected web in us-west-2"),
        ("- expect: {calls: [{action: 'ecs:UpdateServce', count: 0}]}", 1, "names no action"),
        ("- fault: {action: 'ecs:UpdateService', effect: deny}", 1, "never fired"),
        ("- fault: {region: us-east-2, effect: hang}\n- expect: {calls: [{count: 0}]}", 1, "names no region"),
        ("- run: activate nothing --to us-west-2", 1, "expected success"),
        ("- run: rehearse", 1, "a scenario cannot start a rehearsal"),
    ] {
        let output = rehearse(&format!("{fleet}{step}"));
        assert_eq!(output.status.code(), Some(exit), "{}", said(&output));
        assert!(said(&output).contains("mine.yaml:3") && said(&output).contains(text), "{}", said(&output));
    }
}

#[test]
fn a_bare_plan_is_rehearsed_on_an_invented_fleet() {
    let output = rehearse(
        r#"
name: bank
regions: [eu-west-1, eu-central-1]
accounts: {"444455556666": {role: "arn:aws:iam::444455556666:role/switchyard", externalId: bank}}
activate:
  - name: bank
    scale:
      resources:
        - name: api
          arns: ["arn:aws:ecs:eu-west-1:123456789012:service/c/api", "arn:aws:ecs:eu-central-1:123456789012:service/c/api"]
        - name: ledger
          arns:
            - arn:aws:autoscaling:eu-west-1:444455556666:autoScalingGroup:1:autoScalingGroupName/ledger
            - arn:aws:autoscaling:eu-central-1:444455556666:autoScalingGroup:2:autoScalingGroupName/ledger
  - {name: confirm, approval: {timeout: 1m}}
  - name: move
    onlyIn: eu-central-1
    lambda: {arns: ["arn:aws:lambda:eu-central-1:123456789012:function:move:live"], timeout: 20s}
zonal:
  resources: [bank, "arn:aws:elasticloadbalancing:eu-west-1:123456789012:loadbalancer/app/bank/0123456789abcdef"]
  timeout: 1m
triggers:
  - {when: ["arn:aws:cloudwatch:eu-central-1:123456789012:alarm:down"], run: {action: activate, to: eu-central-1}}
"#,
    );
    assert!(output.status.success(), "{}", said(&output));
    // The step and the load balancer share a name, and the shift acts on both.
    assert!(said(&output).contains("New instances start elsewhere for: ledger"), "{}", said(&output));
}

#[test]
fn a_bare_plan_s_databases_move_and_come_back() {
    let step = |name: &str, kind: &str, global: &str| {
        let arn = |region| format!("'arn:aws:rds:{region}:999988887777:{kind}:{name}-{region}'");
        let arns = [arn("us-east-1"), arn("us-west-2")].join(", ");
        format!("{{name: {name}, database: {{{global}arns: [{arns}], allowDataLoss: true, maximumLag: 1s}}}}")
    };
    let steps = [step("orders", "cluster", "globalCluster: orders, "), step("users", "db", "")].join(", ");
    let output =
        rehearse(&format!("name: shop\nregions: [us-east-1, us-west-2]\nactivate: [{steps}]\ndeactivate: [{steps}]"));
    let said = said(&output);
    assert!(output.status.success(), "{said}");
    for text in ["rds:FailoverGlobalCluster", "rds:PromoteReadReplica", "orders-us-east-1 in us-east-1 is the writer"] {
        assert!(said.contains(text), "{said}");
    }
}
