//! Promise 4: data is put at risk only as far as the plan and the run allow.

use chrono::TimeDelta;
use switchyard_shared::plan::Database;
use switchyard_simulator::Risk;

use super::{
    Excuse, Fault, Judgement, Period, Record,
    places::{Places, database_of},
    reach::Route,
    record::{Act, Moves},
};

pub fn check(record: &Record, _: &Places, judgement: &mut Judgement) {
    let acts = record.acts();
    for call in record.writes.iter().filter(|call| Moves::of_write(call) == Some(Moves::Writer)) {
        let Some(act) = record.sender(&acts, call) else {
            judgement.blame(Fault::LostDataUnasked, call.at, format!("{} was sent outside any step", call.action));
            continue;
        };
        let Some(((_, state), step)) = database_of(record, act.planned).zip(act.planned.database.as_ref()) else {
            continue;
        };
        if let Some(why) = why_skipped(record, act, step) {
            judgement.blame(
                Fault::LostDataUnasked,
                call.at,
                format!("{} sent {}, though {why}", act.by.name(), call.action),
            );
        }
        let can_lose = call.params["AllowDataLoss"] == "true" || call.action == "rds:PromoteReadReplica";
        let applied = call.applied_at.unwrap_or(call.at);
        if let Some(risk) = state.risks.iter().find(|risk| can_lose && risk.at == applied && risk.to == act.by.region) {
            consent(record, act, step, risk, Period::before(call.at, 5), judgement);
        }
    }
}

/// Whether someone told this recovery to leave the database alone, under any name that its step has had.
fn why_skipped(record: &Record, act: Act<'_>, database: &Database) -> Option<String> {
    record.recovery(act.by).find_map(|run| {
        let mut steps =
            record.list_of(run).iter().filter(|it| it.database.as_ref().is_some_and(|it| it.arns == database.arns));
        let skipped = steps.find(|step| {
            run.typed["skipSteps"].as_array().is_some_and(|names| names.contains(&step.name.as_str().into()))
        })?;
        Some(format!("{} was told to skip {}", run.run.key.id, skipped.name))
    })
}

/// `deciding` is when the step read the lag.
fn consent(record: &Record, act: Act<'_>, step: &Database, risk: &Risk, deciding: Period, judgement: &mut Judgement) {
    let name = act.by.name();
    if !step.allow_data_loss || !record.is_ungraceful(act.by) {
        return judgement.blame(Fault::LostDataUnasked, risk.at, format!("{name} put data at risk without consent"));
    }
    let Some(limit) = step.maximum_lag.filter(|_| !record.was_given(act.by, "acceptLag", true)) else { return };
    let is_within = |lag: std::time::Duration| lag.as_secs_f64() <= f64::from(limit.0);
    if is_within(risk.lag.0) {
        return;
    }
    let (here, there) = (act.by.region.as_str(), record.other(&act.by.region));
    let writer_answers = record.was_clear(&[Route::to("rds", here, there)], deciding);
    let shown = risk.published.iter().rfind(|figure| figure.at < deciding.from);
    let excuse = match shown {
        Some(figure) if writer_answers && deciding.from - figure.at > TimeDelta::minutes(4) => None,
        Some(figure) if is_within(figure.lag.0) => Some(Excuse::LagNotPublished),
        _ if !record.was_clear(&[Route::within(here)], deciding) => Some(Excuse::Unreadable),
        Some(_) => None,
        None => Some(Excuse::JustChanged),
    };
    let what = format!("{name} gave up {} of writes, past the limit of {limit}", String::from(risk.lag));
    judgement.blame_unless(excuse, Fault::LostDataPastTheLimit, risk.at, what);
}
