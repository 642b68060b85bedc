//! Calls the user's function once. Its reply ends the step, or asks for another call until the step's time-out.

use std::{cell::Cell, future::pending, time::Duration};

use serde_json::{Value, json};
use switchyard_shared::{
    acting,
    aws::{Aws, Clients},
    clock,
    error::{Error, ErrorName, Result, one_line},
    ids::Span,
    rules::{
        hook::{HookStatus, hook_status},
        lock::Lock,
    },
    run::{Envelope, HookCall, Next, Run, Work},
    runtime::{Invocation, StepContext},
    table::FinishedHook,
};
use tokio::time::sleep;

/// One call may take this long, which leaves this function time to record it.
const LONGEST_CALL: Span = Span::minutes(12);
/// If a call answers within this time, the function's own time-out is not read.
const PROMPT: Duration = Duration::from_secs(5);
/// What Lambda allows a function for starting, on top of its time-out.
const COLD_START: Duration = Duration::from_secs(10);

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    acting::run_step(invocation, aws, Next::CallHook, async |context, run, index| {
        let Work::Hook(hook) = run.steps[index].work.clone() else { return Ok(()) };
        let (table, key) = (&context.observer.table, format!("{}#{}", run.origin.text(), run.steps[index].name));
        if let Some(finished) = table.get::<FinishedHook>(&key).await? {
            run.steps[index].finish(finished.note, clock::now());
            return Ok(());
        }
        let left = run.steps[index].time_left(clock::now());
        let reply = match left {
            Span(0) => None,
            _ => Some(call(context, run, index, &hook, left.min(LONGEST_CALL)).await),
        };

        let now = clock::now();
        let step = &mut run.steps[index];
        step.polls += 1;
        match reply {
            Some(CallResult::Returned(_) | CallResult::Raised(_) | CallResult::Lost(_)) => step.calls += 1,
            Some(CallResult::NotCalled(_)) | None => {}
        }
        let name = hook.function.name();
        let attempt = step.calls;
        let over = step.time_left(now) == Span(0);
        match reply {
            Some(CallResult::Returned(reply)) => {
                let text = one_line(&reply.to_string(), 400);
                match hook_status(&reply) {
                    HookStatus::Done => {
                        step.finish(format!("{name} returned {text}"), now);
                        if let Err(error) = table.set(&key, &FinishedHook { note: step.note.clone(), at: now }).await {
                            tracing::warn!(%error, "only the run's item will say that the hook is done");
                        }
                        return Ok(());
                    }
                    HookStatus::Failed => return Err(ErrorName::HookFailed.because(format!("{name} said {text}"))),
                    HookStatus::Pending => step.note = format!("{name} said {text} (call {attempt})"),
                    HookStatus::Error => step.note = format!("{name} failed with {text} (call {attempt})"),
                }
            }
            Some(CallResult::Raised(error)) => step.note = format!("{name} failed with {error} (call {attempt})"),
            Some(CallResult::NotCalled(error)) if error.name == ErrorName::Superseded => return Err(error),
            // Keep the hook's last reply if our deadline ended this call.
            Some(CallResult::Lost(_) | CallResult::NotCalled(_)) if over && !step.note.is_empty() => {}
            Some(CallResult::Lost(error)) => {
                step.note = format!("{name} did not answer call {attempt}, which may still be running: {error}")
            }
            Some(CallResult::NotCalled(error)) => step.note = format!("the call to {name} failed with {error}"),
            None if step.note.is_empty() => step.note = format!("{name} was not called"),
            None => {}
        }
        if over {
            return Err(ErrorName::HookFailed.because(format!("not done after {}: {}", step.timeout, step.note)));
        }
        Ok(())
    })
    .await
}

enum CallResult {
    Returned(Value),
    Raised(Error),
    /// The call was sent, and may have run.
    Lost(Error),
    /// It never reached the function, so it is no attempt; or the run may not go on.
    NotCalled(Error),
}

async fn call(context: &StepContext<'_>, run: &Run, index: usize, hook: &HookCall, time_limit: Span) -> CallResult {
    let step = &run.steps[index];
    let mut request = Value::Object(hook.payload.clone());
    request["StepName"] = json!(step.name);
    request["ExecutionId"] = json!(run.deployment.execution(&run.origin.id));
    request["switchyard"] = json!({
        "plan": run.input.plan,
        "action": run.input.action,
        "mode": run.input.mode.unwrap_or_default(),
        "from": run.other_region,
        "to": run.deployment.region,
        "attempt": step.calls + 1,
    });
    let clients = match context.observer.fleet.clients(&hook.function).await {
        Ok(clients) => clients,
        Err(error) => return CallResult::NotCalled(error),
    };
    let (function, sent) = (hook.function.as_str(), Cell::new(false));
    let check_lock = async || {
        sent.set(false);
        context.check_may_move().await.inspect(|()| sent.set(true))
    };
    let began = clock::now();
    let reply = tokio::select! {
        biased;
        reply = clients.invoke_checked(function, &request, Duration::from_secs(time_limit.0.into()), &check_lock) => reply,
        lost = outlive(&clients, function) => Err(lost),
        overtaken = context.overtaken() => return CallResult::NotCalled(overtaken),
    };
    if clock::now() > began + Span(1)
        && let Err(error) = note_if_late(context, run).await
    {
        tracing::warn!(%error, "the lock may not say that the call ended after its run");
    }
    match reply {
        Ok(value) => CallResult::Returned(value),
        Err(error) if error.name == ErrorName::HookFailed => CallResult::Raised(error),
        Err(error) if sent.get() && error.code.is_none() => CallResult::Lost(error),
        Err(error) => CallResult::NotCalled(error),
    }
}

/// A call that outlasts its run may have moved the load after a later failover did.
async fn note_if_late(context: &StepContext<'_>, run: &Run) -> Result<()> {
    let note = async |lock: Option<&Lock>| {
        let lost = lock.filter(|lock| !lock.is_held_by(&run.key.whole()));
        Ok(lost.map(|lock| Lock { moving_until: Some(clock::now()), ..lock.clone() }))
    };
    context.observer.table.update(&run.input.plan, note).await.map(drop)
}

/// Returns once the function's own time-out has passed, so that a silent connection does not use up the step.
async fn outlive(clients: &Clients, function: &str) -> Error {
    sleep(PROMPT).await;
    let Ok(Some(limit)) = clients.function_timeout(function).await else { return pending().await };
    sleep(limit + COLD_START).await;
    Error::transient(format!("no reply came within its own time-out of {}s", limit.as_secs()))
}
