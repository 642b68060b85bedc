//! Collects a plan's problems, with the checks that several of its parts share.

use std::{fmt::Display, ops::RangeInclusive};

use itertools::Itertools;

use super::Plan;
use crate::{
    ids::{Arn, Kind, Region, Span},
    input::{NAME_RULE, is_name},
};

pub const LONGEST_RUN: Span = Span::hours(12);
pub(super) const TIMEOUTS: RangeInclusive<Span> = Span(1)..=LONGEST_RUN;

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Like `activate[0].scale.timeout`.
    pub field: String,
    pub message: String,
}

pub(super) struct Review<'a> {
    pub plan: &'a Plan,
    pub problems: Vec<Problem>,
}

impl Review<'_> {
    pub(super) fn report(&mut self, field: impl Display, message: impl Display) {
        self.problems.push(Problem { field: field.to_string(), message: message.to_string() });
    }

    pub(super) fn require(&mut self, holds: bool, field: impl Display, message: impl Display) {
        if !holds {
            self.report(field, message);
        }
    }

    pub(super) fn within<T: PartialOrd + Display>(
        &mut self,
        field: impl Display,
        value: Option<T>,
        range: RangeInclusive<T>,
    ) {
        if let Some(value) = value.filter(|value| !range.contains(value)) {
            self.report(field, format_args!("{value} is out of range; use {} to {}", range.start(), range.end()));
        }
    }

    /// The `timeout` field of what is `at`.
    pub(super) fn timeout(&mut self, at: &str, timeout: Option<Span>) {
        self.within(format_args!("{at}.timeout"), timeout, TIMEOUTS);
    }

    pub(super) fn name(&mut self, field: impl Display, name: &str) {
        self.require(is_name(name), field, format_args!("{name:?} is not a usable name; use {NAME_RULE}"));
    }

    pub(super) fn region(&mut self, field: impl Display, region: &Region) {
        let regions = &self.plan.regions;
        let listed = regions.iter().join(", ");
        self.require(
            regions.contains(region),
            field,
            format_args!("{region} is outside the plan's Regions; use {listed}"),
        );
    }

    pub(super) fn arn(&mut self, field: impl Display, arn: &Arn, kinds: &[Kind]) {
        if !kinds.contains(&arn.kind()) {
            let wanted = kinds.iter().map(|kind| kind.example()).join(" or ");
            self.report(field, format_args!("this is the ARN of an unexpected kind ({}); write {wanted}", arn.kind()));
        } else if let Some(region) = arn.region() {
            self.region(field, region);
        }
    }

    pub(super) fn arns(&mut self, field: &str, arns: &[Arn], kinds: &[Kind]) {
        for (index, arn) in arns.iter().enumerate() {
            self.arn(format_args!("{field}[{index}]"), arn, kinds);
        }
    }

    pub(super) fn one_a_region(&mut self, field: &str, arns: &[Arn]) {
        for region in arns.iter().filter_map(Arn::region).duplicates() {
            self.report(field, format_args!("more than one ARN is in {region}; give one for each Region"));
        }
    }
}
