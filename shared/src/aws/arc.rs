//! ARC zonal shift. Its writes have no idempotency token, so a conflict is no error here: the caller reads again.

use aws_sdk_arczonalshift::types::{
    AppliedStatus, AutoshiftAppliedStatus, AutoshiftExecutionStatus, ShiftType, ZonalAutoshiftStatus,
};

use super::{Clients, Gate, answered, call::unless_code, time, twice};
use crate::{
    clock,
    error::Result,
    fleet::{Managed, Origin, Shift},
    ids::{Arn, Span, Time, ZoneId},
};

fn expires_in(span: Span) -> String {
    format!("{}m", span.0.div_ceil(60))
}

impl Clients {
    /// None for a resource that is not opted in.
    pub async fn managed(&self, arn: &Arn) -> Result<Option<Managed>> {
        let request = self.arc().get_managed_resource().resource_identifier(arn.as_str());
        let action = "arc-zonal-shift:GetManagedResource";
        let whole = async || {
            let reply = self.call(action, || request.clone().send()).await?;
            let is_empty =
                reply.applied_weights.is_empty() && reply.zonal_shifts.is_empty() && reply.autoshifts().is_empty();
            Ok((reply.arn.is_some() || !is_empty).then_some(reply))
        };
        let read = async || unless_code("ResourceNotFoundException", answered(action, &whole).await);
        let Some(reply) = twice(read).await? else { return Ok(None) };
        let listed = reply.zonal_shifts().iter().map(|shift| {
            let origin = match shift.shift_type() {
                Some(ShiftType::ZonalAutoshift) => Origin::Autoshift,
                Some(ShiftType::FisExperiment) => Origin::Experiment,
                Some(ShiftType::PracticeRun) => Origin::Practice,
                _ if shift.practice_run_outcome().is_some() => Origin::Practice,
                _ => Origin::Manual,
            };
            Shift {
                id: Some(shift.zonal_shift_id.clone()),
                origin,
                away_from: shift.away_from().into(),
                applied: shift.applied_status == AppliedStatus::Applied,
                expires: (origin != Origin::Autoshift).then(|| time(&shift.expiry_time)),
                comment: shift.comment.clone(),
            }
        });
        // AWS does not say in which of the two lists an autoshift appears.
        let automatic = reply.autoshifts().iter().map(|shift| Shift {
            id: None,
            origin: Origin::Autoshift,
            away_from: shift.away_from().into(),
            applied: shift.applied_status == AutoshiftAppliedStatus::Applied,
            expires: None,
            comment: String::new(),
        });
        let lapsed = |shift: &Shift| !shift.applied && shift.expires.is_some_and(|expires| expires < clock::now());
        Ok(Some(Managed {
            shifts: listed.chain(automatic).filter(|shift| !lapsed(shift)).collect(),
            zones: reply.applied_weights.keys().map(|zone| zone.as_str().into()).collect(),
            autoshift: reply.zonal_autoshift_status() == Some(&ZonalAutoshiftStatus::Enabled),
        }))
    }

    /// The zones that AWS is shifting away from in this Region, and since when.
    pub async fn autoshifts(&self) -> Result<Vec<(ZoneId, Time)>> {
        let request = self.arc().list_autoshifts().status(AutoshiftExecutionStatus::Active);
        let action = "arc-zonal-shift:ListAutoshifts";
        let pages =
            self.pages(action, |token| request.clone().set_next_token(token).send(), |p| p.next_token()).await?;
        Ok(pages
            .iter()
            .flat_map(|page| page.items())
            .map(|shift| (shift.away_from().into(), time(&shift.start_time)))
            .collect())
    }

    pub(crate) async fn start_shift(
        &self,
        arn: &Arn,
        zone: &ZoneId,
        lasts: Span,
        comment: &str,
        gate: &impl Gate,
    ) -> Result<()> {
        let request = self.arc().start_zonal_shift().resource_identifier(arn.as_str()).away_from(zone.as_str());
        let request = request.expires_in(expires_in(lasts)).comment(comment);
        self.change_shift("arc-zonal-shift:StartZonalShift", gate, || request.clone().send()).await
    }

    /// `lasts` counts from now.
    pub(crate) async fn extend_shift(&self, shift: &Shift, lasts: Span, gate: &impl Gate) -> Result<()> {
        let request =
            self.arc().update_zonal_shift().set_zonal_shift_id(shift.id.clone()).expires_in(expires_in(lasts));
        // AWS does not say that an update without a comment keeps the old one.
        let request = request.comment(&shift.comment);
        self.change_shift("arc-zonal-shift:UpdateZonalShift", gate, || request.clone().send()).await
    }

    pub(crate) async fn cancel_shift(&self, shift: &Shift, gate: &impl Gate) -> Result<()> {
        let request = self.arc().cancel_zonal_shift().set_zonal_shift_id(shift.id.clone());
        self.change_shift("arc-zonal-shift:CancelZonalShift", gate, || request.clone().send()).await
    }

    async fn change_shift<T, E: super::call::CallError, F: Future<Output = Result<T, E>>>(
        &self,
        action: &'static str,
        gate: &impl Gate,
        attempt: impl Fn() -> F,
    ) -> Result<()> {
        let result = self.gated(action, gate, attempt).await;
        tracing::info!(action, ok = result.is_ok(), "write");
        unless_code("ConflictException", result).map(drop)
    }
}
