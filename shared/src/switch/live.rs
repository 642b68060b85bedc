//! Reads the signs of which Regions carry a plan's load.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use tokio::time::timeout;

use super::Situation;
use crate::{
    aws::{Aws, briefly},
    clock,
    error::{Error, Result},
    observer::Observer,
    plan::Plan,
    rules::live::{Failovers, Live},
};

/// A sign may be in a Region that is down.
const SIGN_TIME_LIMIT: Duration = Duration::from_secs(4);

impl Observer<'_> {
    /// Fails only if this Region's table cannot be read, or the plan has one Region.
    pub async fn live(aws: &Aws, plan: &Plan) -> Result<Live> {
        let observer = Observer::new(aws, &plan.accounts);
        let at = Situation::without_run(plan, &aws.deployment, clock::now())?;
        let switches = super::all_in(plan, at.here());
        let signs = join_all(switches.iter().map(async |(step, switch)| {
            let silent = |_| Err(Error::transient("no answer came in time"));
            let shown = timeout(SIGN_TIME_LIMIT, Box::pin(super::shown_live(switch, &observer, &at)))
                .await
                .unwrap_or_else(silent);
            Some((*step, shown.transpose()?))
        }));
        let (table, other) = (&observer.table, aws.table_in(&at.other_region));
        let (signs, here, there, copied) = futures::join!(
            signs,
            table.get(&plan.name),
            briefly(other.get(&plan.name)),
            table.failover_there(&plan.name)
        );
        let failovers = Failovers { here: (at.here(), here?), there: (&at.other_region, there), copied: copied? };
        Ok(Live::of(plan, signs.into_iter().flatten().collect(), &failovers))
    }
}

impl Aws {
    /// Asks `check-plan`, whose role alone can read databases and traffic in every account of the plan.
    pub async fn ask_live(&self, plan: &Plan) -> Live {
        let (function, request) = (self.deployment.function("check-plan"), json!({"live": plan.name}));
        let reply = self.here().invoke(&function, &request, SIGN_TIME_LIMIT + Duration::from_secs(2)).await;
        match reply.map(serde_json::from_value) {
            Ok(Ok(live)) => live,
            Ok(Err(_)) => Live::unasked("the stack is of another version than this command".into()),
            Err(error) => Live::unasked(error.cause),
        }
    }
}
