//! Writes that AWS has not answered, each under its resource's identity, `#` and a hash of the attempt.

use super::{Keys, Record, Stored, Table, readable};
use crate::{
    clock,
    error::Result,
    ids::{Arn, Time},
    rules::unanswered::{MAY_LAND_FOR, Unanswered},
};

impl Record for Unanswered {
    const KIND: &str = "unanswered";

    fn expires(&self) -> Option<Time> {
        Some(self.at + MAY_LAND_FOR)
    }
}

impl Table {
    /// Those that have not lapsed, of one resource or of all. Read these before the resource: a write that is answered
    /// in between then shows in one or the other.
    pub async fn unanswered(&self, of: Option<&Arn>) -> Result<Vec<Stored<Unanswered>>> {
        let prefix = of.map(|arn| format!("{}#", arn.identity())).unwrap_or_default();
        let all = self.query::<Unanswered, _>(Keys::Prefix(&prefix), |item| Ok(readable::<Unanswered>(item))).await?;
        Ok(all.into_iter().filter(|stored| clock::now() < stored.value.at + MAY_LAND_FOR).collect())
    }
}
