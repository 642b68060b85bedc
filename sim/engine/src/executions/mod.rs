//! Step Functions' API. `machine` takes an execution through the definition.

mod machine;

use std::collections::{BTreeMap, BTreeSet};

use machine::{Failure, Machine};
use serde_json::{Value, json};
use switchyard_simulator::{AwsError, Reply};
use tokio::task::AbortHandle;

use crate::{Engine, Place, Stack, Time, epoch, not_modelled, text};

/// For an execution's input, and for what goes from one state to the next.
const LARGEST_PAYLOAD: usize = 256 * 1024;
const LONGEST_NAME: usize = 80;

#[derive(Default)]
pub struct Executions {
    /// Oldest first.
    all: Vec<Execution>,
    by_arn: BTreeMap<String, usize>,
    tasks_entered: BTreeSet<String>,
}

struct Execution {
    arn: String,
    name: String,
    input: String,
    started: Time,
    ended: Option<(Time, Ending)>,
    task: AbortHandle,
}

enum Ending {
    Succeeded(Value),
    Failed(Failure),
    Aborted,
}

impl Execution {
    fn describe(&self) -> Value {
        let mut described = json!({
            "executionArn": self.arn, "name": self.name, "input": self.input, "startDate": epoch(self.started),
            "status": "RUNNING",
        });
        let Some((at, ending)) = &self.ended else { return described };
        described["stopDate"] = epoch(*at).into();
        described["status"] = match ending {
            Ending::Succeeded(output) => {
                described["output"] = output.to_string().into();
                "SUCCEEDED".into()
            }
            Ending::Failed(Failure { error, cause }) => {
                described["error"] = error.as_str().into();
                described["cause"] = cause.as_str().into();
                "FAILED".into()
            }
            Ending::Aborted => "ABORTED".into(),
        };
        described
    }
}

impl Executions {
    fn get(&mut self, arn: &str) -> Option<&mut Execution> {
        self.all.get_mut(*self.by_arn.get(arn)?)
    }
}

impl Stack {
    pub(crate) fn machine_arn(&self, place: &Place) -> String {
        place.arn("states", &format!("stateMachine:{}", self.name))
    }
}

impl Engine {
    /// The names of the `Task` states that any execution has entered.
    pub fn tasks_entered(&self, place: &Place) -> BTreeSet<String> {
        self.with_stack(place, |stack| stack.executions.tasks_entered.clone()).unwrap_or_default()
    }

    pub fn has_running_execution(&self, place: &Place) -> bool {
        self.with_stack(place, |stack| stack.executions.all.iter().any(|it| it.ended.is_none())).unwrap_or_default()
    }

    pub(crate) fn states_call(&self, place: &Place, operation: &str, params: &Value) -> Reply {
        let arn = text(&params["executionArn"]);
        match operation {
            "ListStateMachines" => {
                let machine = self.with_stack(place, |stack| {
                    json!({
                        "name": stack.name, "stateMachineArn": stack.machine_arn(place), "type": "STANDARD",
                        "creationDate": epoch(self.started),
                    })
                });
                Ok(json!({"stateMachines": Vec::from_iter(machine)}))
            }
            "ListExecutions" => {
                let list = |stack: &mut Stack| stack.executions.all.iter().rev().map(Execution::describe).collect();
                Ok(json!({"executions": self.with_stack::<Vec<_>>(place, list).unwrap_or_default()}))
            }
            "StartExecution" => {
                let is_meant = |stack: &Stack| params["stateMachineArn"] == stack.machine_arn(place);
                let started = self.with_stack(place, |stack| is_meant(stack).then(|| self.start(place, stack, params)));
                let unknown = || AwsError::new("StateMachineDoesNotExist", "State Machine Does Not Exist");
                started.flatten().ok_or_else(unknown)?
            }
            "DescribeExecution" => self.describe(place, arn),
            "StopExecution" => {
                self.end(place, arn, Ending::Aborted);
                Ok(json!({"stopDate": self.describe(place, arn)?["stopDate"]}))
            }
            _ => Err(not_modelled(operation)),
        }
    }

    fn describe(&self, place: &Place, arn: &str) -> Reply {
        let described = self.with_stack(place, |stack| {
            let mut described = stack.executions.get(arn)?.describe();
            described["stateMachineArn"] = stack.machine_arn(place).into();
            Some(described)
        });
        let unknown = || AwsError::new("ExecutionDoesNotExist", format!("Execution Does Not Exist: '{arn}'"));
        described.flatten().ok_or_else(unknown)
    }

    fn start(&self, place: &Place, stack: &mut Stack, params: &Value) -> Reply {
        let name = params["name"].as_str().map_or_else(random_name, String::from);
        let is_forbidden = |c: char| c.is_whitespace() || c.is_control() || "<>{}[]?*\"#%\\^|~`$&,;:/".contains(c);
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(is_forbidden) {
            return Err(AwsError::new("InvalidName", format!("Invalid Name: '{name}'")));
        }
        let input = params["input"].as_str().unwrap_or("{}");
        if input.len() > LARGEST_PAYLOAD {
            return Err(AwsError::new("ValidationException", format!("The input is over {LARGEST_PAYLOAD} bytes")));
        }
        let parsed =
            serde_json::from_str(input).map_err(|error| AwsError::new("InvalidExecutionInput", error.to_string()))?;
        let arn = place.arn("states", &format!("execution:{}:{name}", stack.name));
        let reply = |started| Ok(json!({"executionArn": arn, "startDate": epoch(started)}));
        match stack.executions.get(&arn) {
            Some(same) if same.ended.is_none() && same.input == input => return reply(same.started),
            Some(_) => {
                return Err(AwsError::new("ExecutionAlreadyExists", format!("Execution Already Exists: '{arn}'")));
            }
            None => {}
        }

        let started = self.now();
        let machine = Machine::new(self, place, stack, &name, started);
        let (engine, place, own_arn) = (self.clone(), place.clone(), arn.clone());
        let task = tokio::spawn(async move {
            let ending = machine.run(parsed).await.map_or_else(Ending::Failed, Ending::Succeeded);
            engine.end(&place, &own_arn, ending);
        });
        let Executions { all, by_arn, .. } = &mut stack.executions;
        by_arn.insert(arn.clone(), all.len());
        all.push(Execution {
            arn: arn.clone(),
            name,
            input: input.into(),
            started,
            ended: None,
            task: task.abort_handle(),
        });
        reply(started)
    }

    /// Does nothing to one that has ended. A function that it has invoked goes on.
    fn end(&self, place: &Place, arn: &str, ending: Ending) {
        let now = self.now();
        let detail = self.with_stack(place, |stack| {
            let execution = stack.executions.get(arn).filter(|execution| execution.ended.is_none())?;
            execution.task.abort();
            execution.ended = Some((now, ending));
            let mut detail = execution.describe();
            detail["startDate"] = execution.started.timestamp_millis().into();
            detail["stopDate"] = now.timestamp_millis().into();
            detail["stateMachineArn"] = stack.machine_arn(place).into();
            Some(detail)
        });
        if let Some(detail) = detail.flatten() {
            self.put_event(place, "aws.states", "Step Functions Execution Status Change", detail);
        }
    }
}

/// In the shape of a UUID, as the console's names are.
fn random_name() -> String {
    let digits = |count| (0..count).map(|_| fastrand::digit(16)).collect::<String>();
    [8, 4, 4, 4, 12].map(digits).join("-")
}
