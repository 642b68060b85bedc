//! Polls a `database` step.

use switchyard_shared::{
    acting,
    aws::Aws,
    error::Result,
    run::{AnySwitch, Envelope, Next},
    runtime::Invocation,
    switch::poll,
};

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    acting::run_step(invocation, aws, Next::SwitchDatabase, async |context, run, index| {
        match run.steps[index].switch().map(|work| work.switch.clone()) {
            Some(AnySwitch::Database(database)) => poll(&database, context, run, index).await,
            _ => Ok(()),
        }
    })
    .await
}
