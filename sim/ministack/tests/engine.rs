//! The engine on its own, with a template that has nothing to do with the product.

use std::{process::Command, time::Duration};

use serde_json::{Value, json};
use switchyard_ministack::{Address, Code, Engine, Package};

const TEMPLATE: &str = "
Transform: AWS::Serverless-2016-10-31
Parameters:
  Word: {Type: String}
Resources:
  Machine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Ref Word
      DefinitionUri: ../machine.json
";
const DEFINITION: &str = r#"{"StartAt": "Echo", "States": {"Echo": {"Type": "Pass", "End": true}}}"#;
const FUNCTION: &str = "import os\ndef handler(event, context): return {'pid': os.getpid(), 'env': dict(os.environ)}";

async fn engine() -> Engine {
    Engine::start(Address::reserve().unwrap(), &[("GIVEN".into(), "yes".into())]).await.unwrap()
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let polling = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), polling).await.unwrap();
}

#[tokio::test]
async fn each_region_gets_a_stack_of_its_own() {
    let engine = engine().await;
    let package = Package::new(TEMPLATE, DEFINITION, &Code::Built("unused".into())).unwrap();
    for region in ["us-east-1", "cn-north-1"] {
        let client = engine.client(region);
        client.deploy("test", &package, &[("Word", "echo")]).await.unwrap();
        let states = async |operation, input| {
            client.json("states", &format!("AWSStepFunctions.{operation}"), input).await.unwrap()
        };
        let machine = json!({"stateMachineArn": client.arn("states", "stateMachine:echo")});
        states("StartExecution", machine.clone()).await;
        let executions = async || states("ListExecutions", machine.clone()).await["executions"].take();
        eventually(async || executions().await[0]["status"] == "SUCCEEDED").await;
        assert_eq!(executions().await.as_array().unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_function_inherits_nothing_of_ours_and_dies_with_the_engine() {
    let engine = engine().await;
    let client = engine.client("us-west-2");
    client.create_function("probe", &[("probe.py", FUNCTION)], json!({}), Duration::from_secs(60)).await.unwrap();
    let seen: Value = serde_json::from_str(&client.invoke("probe", &json!({})).await.unwrap()).unwrap();
    assert_eq!(seen["env"]["GIVEN"], "yes");
    assert_eq!(seen["env"]["CARGO_MANIFEST_DIR"], Value::Null);

    let dir = engine.dir().to_owned();
    drop(engine);
    assert!(!dir.exists());
    // Where nothing reaps orphans, a dead process stays listed as a zombie.
    let state = || Command::new("ps").args(["-o", "stat=", "-p", &seen["pid"].to_string()]).output().unwrap().stdout;
    eventually(async || matches!(state().trim_ascii().first(), None | Some(b'Z'))).await;
}
