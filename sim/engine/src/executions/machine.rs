//! Takes one execution through the definition's states.

use std::time::Duration;

use chrono::SecondsFormat;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::LARGEST_PAYLOAD;
use crate::{
    Engine, Place, Stack, Template, Time,
    definition::{Choice, State, Task},
    expression::States,
    text,
};

const MOST_EVENTS: u32 = 25_000;
/// In the history, a state is entered and exited. Each invocation is also scheduled, started and ended.
const EVENTS_OF_A_STATE: u32 = 2;
const EVENTS_OF_AN_INVOCATION: u32 = 3;

pub struct Failure {
    pub error: String,
    pub cause: String,
}

impl Failure {
    fn new(error: &str, cause: impl Into<String>) -> Self {
        Self { error: error.into(), cause: cause.into() }
    }

    fn of_query(cause: String) -> Self {
        Self::new("States.QueryEvaluationError", cause)
    }
}

/// Where a state leads, and what it passes on.
struct Transition {
    next: &'static str,
    output: Value,
}

pub struct Machine {
    engine: Engine,
    place: Place,
    stack: String,
    template: &'static Template,
    /// `$states.context.Execution`.
    execution: Value,
    events: u32,
}

impl Machine {
    pub fn new(engine: &Engine, place: &Place, stack: &Stack, name: &str, started: Time) -> Self {
        Self {
            engine: engine.clone(),
            place: place.clone(),
            stack: stack.name.clone(),
            template: stack.template,
            execution: json!({"Name": name, "StartTime": started.to_rfc3339_opts(SecondsFormat::Millis, true)}),
            events: 0,
        }
    }

    pub async fn run(mut self, input: Value) -> Result<Value, Failure> {
        let definition = &self.template.definition;
        let mut transition = Transition { next: &definition.start_at, output: input };
        loop {
            let Transition { next: name, output: input } = transition;
            self.count_events(EVENTS_OF_A_STATE)?;
            let unknown = || Failure::new("States.Runtime", format!("there is no state named {name}"));
            transition = match &definition.states.get(name).ok_or_else(unknown)?.state {
                State::Task(task) => {
                    self.engine.with_stack(&self.place, |stack| stack.executions.tasks_entered.insert(name.into()));
                    self.task(task, input).await?
                }
                State::Wait { seconds, next } => {
                    let seconds = fill(seconds, self.states(&input, 0))?;
                    let unfit = || Failure::of_query(format!("Seconds is {seconds}, and not a whole number"));
                    sleep(Duration::from_secs(seconds.as_u64().ok_or_else(unfit)?)).await;
                    Transition { next, output: input }
                }
                State::Choice { choices, default } => {
                    let next = choose(choices, self.states(&input, 0))?.unwrap_or(default);
                    Transition { next, output: input }
                }
                State::Pass { .. } => return Ok(input),
                State::Fail { error, cause } => {
                    let filled = fill(&json!([error, cause]), self.states(&input, 0))?;
                    return Err(Failure::new(text(&filled[0]), text(&filled[1])));
                }
            };
        }
    }

    async fn task(&mut self, task: &'static Task, input: Value) -> Result<Transition, Failure> {
        let mut retries = vec![0; task.retry.len()];
        let failure = loop {
            self.count_events(EVENTS_OF_AN_INVOCATION)?;
            let failure = match self.attempt(task, self.states(&input, retries.iter().sum())).await {
                Ok(output) => return Ok(Transition { next: &task.next, output }),
                Err(failure) => failure,
            };
            // Only the first retrier that names the error counts.
            let mut retriers = task.retry.iter().zip(&mut retries);
            match retriers.find(|(retrier, _)| retrier.error_equals.include(&failure.error)) {
                Some((retrier, used)) if *used < retrier.max_attempts => {
                    sleep(retrier.delay(*used)).await;
                    *used += 1;
                }
                _ => break failure,
            }
        };
        let Some(catcher) = task.catch.iter().find(|it| it.error_equals.include(&failure.error)) else {
            return Err(failure);
        };
        let mut states = self.states(&input, retries.iter().sum());
        states["errorOutput"] = json!({"Error": failure.error, "Cause": failure.cause});
        Ok(Transition { next: &catcher.next, output: fill(&catcher.output, states)? })
    }

    async fn attempt(&self, task: &Task, mut states: Value) -> Result<Value, Failure> {
        let payload = fill(&task.arguments.payload, states.clone())?;
        let logical_id = self.template.substitutions.get(&task.arguments.function_name);
        let function = logical_id.and_then(|id| self.template.function(id)).map(|it| it.deployed_name(&self.stack));
        let reply = match self.engine.invoke(&self.place, &function.unwrap_or_default(), payload).await {
            Ok(Ok(reply)) => reply,
            Ok(Err(raised)) => return Err(Failure::new(&raised.error_type, json!(raised).to_string())),
            Err(refused) => return Err(Failure::new(&format!("Lambda.{}", refused.code), refused.message)),
        };
        if reply.to_string().len() > LARGEST_PAYLOAD {
            return Err(Failure::new("States.DataLimitExceeded", "The task returned a result that is too large."));
        }
        states["result"] = json!({"Payload": reply, "StatusCode": 200});
        fill(&task.output, states)
    }

    fn states(&self, input: &Value, retries: u32) -> Value {
        json!({"input": input, "context": {"Execution": self.execution, "State": {"RetryCount": retries}}})
    }

    fn count_events(&mut self, more: u32) -> Result<(), Failure> {
        self.events += more;
        if self.events >= MOST_EVENTS {
            let cause = format!("The execution reached the maximum number of history events ({MOST_EVENTS}).");
            return Err(Failure::new("States.Runtime", cause));
        }
        Ok(())
    }
}

fn fill(field: &Value, states: Value) -> Result<Value, Failure> {
    States::new(states).fill(field).map_err(Failure::of_query)
}

fn choose(choices: &[Choice], states: Value) -> Result<Option<&String>, Failure> {
    let states = States::new(states);
    for choice in choices {
        if states.fill(&choice.condition).map_err(Failure::of_query)? == true {
            return Ok(Some(&choice.next));
        }
    }
    Ok(None)
}
