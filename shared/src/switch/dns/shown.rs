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
    let both: Regions = [at.here().clone(), at.other_region.clone()].into();
    let mut shown = Shown::default();
    match (answers.served(wiring), own, other) {
        (None, own, other) => shown.regions = served_by([&own?, &other?], wiring.primary.as_ref()),
        (Some(answered), Ok(own), Ok(other)) => {
            let flagged = served_by([&own, &other], wiring.primary.as_ref());
            if answered != flagged && wiring.has_settled([&own, &other]) {
                let [answered, flagged] = [&answered, &flagged].map(|regions| regions.iter().join(" and "));
                shown.miswired =
                    Some(format!("{} should lead to {flagged}, but its name servers show {answered}", wiring.name));
            }
            // While the name servers catch up with the flags, what either shows is live.
            shown.regions = &answered | &flagged;
        }
        // A flag that cannot be read may bring the traffic to its Region, once the health checks see it.
        (Some(answered), Ok(own), Err(_)) => {
            shown.regions = answered;
            shown.possible.extend(own.takes_over().then(|| at.here().clone()));
        }
        (Some(answered), Err(_), _) => {
            shown.regions = answered;
            shown.possible = both;
        }
    }
    Ok(shown)
}
