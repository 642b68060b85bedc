//! Where a name sends customers, going by its name servers and its flags.

use itertools::Itertools;

use crate::{
    dns::{
        Answers, Wiring,
        flag::{Flag, served_by},
    },
    error::{Error, Result},
    rules::live::{Regions, Shown},
    switch::Situation,
};

pub(super) fn by(
    wiring: &Wiring,
    own: Result<Flag>,
    other: Result<Flag>,
    answers: &Answers,
    at: &Situation,
) -> Result<Shown> {
    if answers.has_stray(wiring) {
        return Err(Error::transient(format!("{} is answered with a value that is neither Region's", wiring.name)));
    }
    let primary = wiring.primary.as_ref();
    let Some(answered) = answers.served(wiring) else {
        return Ok(Shown { regions: served_by([&own?, &other?], primary), ..Shown::default() });
    };
    let flagged = own.as_ref().ok().zip(other.as_ref().ok()).map(|(own, other)| served_by([own, other], primary));

    // If a flag cannot be read, the witnesses still say what the health checks make of it.
    let expected = flagged.clone().or_else(|| answers.witnessed(wiring));
    let has_settled = wiring.has_settled(own.iter().chain(&other));
    let miswired = expected.filter(|expected| has_settled && *expected != answered).map(|expected| {
        let [answered, expected] = [&answered, &expected].map(|regions| regions.iter().join(" and "));
        format!("{} should lead to {expected}, but its name servers show {answered}", wiring.name)
    });

    // A flag that cannot be read may bring the traffic to its Region, once the health checks see it.
    let possible: Regions = match (&own, &other) {
        (Ok(_), Ok(_)) => Regions::new(),
        (Ok(own), Err(_)) => own.takes_over().then(|| at.here().clone()).into_iter().collect(),
        (Err(_), _) => [at.here().clone(), at.other_region.clone()].into(),
    };
    // While the name servers catch up with the flags, what either shows is live.
    let regions = &answered | &flagged.unwrap_or_default();
    Ok(Shown { regions, possible, miswired, ..Shown::default() })
}
