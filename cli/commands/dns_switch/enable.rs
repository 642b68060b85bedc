//! One step's names as they stand, and the changes that would set them up.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use switchyard_shared::{
    aws::{Clients, route53::RecordSet},
    dns::{
        Survey, Wiring,
        checks::{Owner, Role},
        describe,
        flag::{self, Flag, at_rest, served_by},
    },
    ids::Region,
    plan::{Dns, OwnHealthChecks},
    table::Stored,
};

use super::{
    Job, Setting, State,
    originals::{Health, Originals, Unstored},
    serving::Serving,
};

pub(super) struct Enabling<'a> {
    pub setting: &'a Setting,
    pub dns: &'a Dns,
    /// Of the zone's account.
    pub clients: &'a Clients,
    pub survey: Survey,
    pub wiring: Wiring,
    pub flags: [Flag; 2],
    originals: Originals<'a>,
    /// Each wiring that has one of the step's names, by the Region that stores it.
    stored: Vec<(&'a Region, Stored<Wiring>)>,
    pub serving: Serving,
}

impl<'a> Job<'a> for Enabling<'a> {
    const DONE: State = State::Enabled;
    const RESULT: &'static str = "are set up";
    const ADVICE: &'static str =
        "If a template manages the records, give them the same health checks there, or it may undo this.";

    async fn read(setting: &'a Setting, dns: &'a Dns) -> Result<Self> {
        let is_at_odds = |other: &Dns| {
            dns.disputed_name(other).is_some()
                || other.identity() == dns.identity() && other.keeps_own() != dns.keeps_own()
        };
        if let Some(plan) = setting.other_plan_with(is_at_odds) {
            bail!(
                "plan {plan} moves it too; give both steps the same names and `ownHealthChecks`, and apply that plan"
            );
        }
        let clients = setting.clients(dns)?;
        let locations = setting.stacks.iter().map(|(region, stack)| (region.clone(), stack.flag(&dns.identity())));
        let survey = Survey::read(clients, dns, locations.collect()).await?;
        let wiring = survey.wiring(clients.transport(), setting.network).await?;
        let mut flags = Vec::new();
        for (region, stack) in &setting.stacks {
            flags.push(wiring.flag(&stack.aws, region).await?);
        }
        let flags = flags.into_iter().collect_array().context("the plan needs two Regions")?;
        let stored = setting.wirings_of(dns).await?;
        let originals = Originals::read(setting, dns, !stored.is_empty()).await?;
        let mut job =
            Self { setting, dns, clients, survey, wiring, flags, originals, stored, serving: Serving::default() };
        job.check_own()?;
        job.serving = job.find_serving().await?;
        Ok(job)
    }

    fn reason(&self) -> String {
        let already = if self.changes().is_empty() { "already set up; " } else { "" };
        let how = if self.serving.is_split_again { "is split again between" } else { "stays with" };
        format!("{already}traffic {how} {}", self.serving.served.iter().join(" and "))
    }

    fn changes(&self) -> Vec<String> {
        let survey = &self.survey;
        let flags = self.flag_changes().into_iter();
        let flags = flags.map(|(flag, to)| {
            format!("set the flag {} to say that {} {}", survey.flags[&flag.region], flag.region, to.meaning())
        });
        let checks = self.missing_checks().into_iter();
        let checks = checks.map(|(region, role)| format!("create the health check \"{region} {}\"", role.label()));
        let witnesses = self.missing_witnesses().map(|it| format!("write the TXT record {}", survey.witness_name(it)));
        let originals = self.unstored_originals().into_iter().map(|it| it.region).unique();
        let originals = originals.map(|region| format!("store the records' own health checks in {region}"));
        let records = survey.records().flat_map(|(region, record)| self.record_changes(region, record));
        let stores = self.unstored().map(|region| format!("store the setup and the name servers in {region}"));
        let earlier = self.earlier().map(|(region, it)| format!("forget the setup of {} in {region}", it.value.name));
        flags.chain(checks).chain(witnesses).chain(originals).chain(records).chain(stores).chain(earlier).collect()
    }

    fn notes(&self) -> Vec<String> {
        let Self { setting, survey, .. } = self;
        let mut notes = survey.warnings.iter().map(|it| format!("{}; {}", it.what, it.fix)).collect_vec();
        if self.dns.keeps_own() {
            let fallback = survey.primary.as_ref().map_or("both".into(), Region::to_string);
            notes.push(format!(
                "your own health checks can move traffic without the writer or the capacity. With both Regions out, \
                 Route 53 serves {fallback}, writer or not"
            ));
        }
        if survey.primary.is_none() && setting.plan.deactivate.is_empty() {
            let command =
                format!("enable-dns-switch {} --serving {}", setting.plan.name, setting.stacks.keys().join(","));
            notes.push(format!(
                "the plan has no `deactivate` steps, so every `activate`, a fail-back too, leaves one Region alone with \
                 the traffic. `switchyard {command}` splits it again"
            ));
        }
        notes.extend(survey.records().filter_map(|(region, record)| self.wanted_on(region, record).risk_for(record)));
        let names = self.dns.names();
        let dropped = self.earlier().flat_map(|(_, it)| it.value.names()).filter(|name| !names.contains(name));
        notes.extend(dropped.unique().map(|name| {
            format!(
                "{name} was set up with these names, and keeps its old health checks until it is set up in another \
                 step, or you run disable-dns-switch on a plan file that lists it"
            )
        }));
        notes
    }

    fn needed_checks(&self) -> Option<BTreeSet<String>> {
        self.roles().iter().map(|(region, role)| self.survey.check(region, role).map(String::from)).collect()
    }

    async fn apply(self) -> Result<()> {
        self.set_up().await
    }
}

impl<'a> Enabling<'a> {
    /// Refuses until the plan says what is to become of the user's own checks, and if they cannot be kept.
    fn check_own(&self) -> Result<()> {
        let checks = &self.survey.checks;
        for (_, record) in self.survey.records() {
            let Health { health_check, evaluate_target_health } = self.originals.present(record, checks);
            let users = health_check.filter(|id| checks.owner(id) != Some(Owner::Arc));
            let own = users.as_ref().map(|id| format!("your health check {id}"));
            let own = own.or(evaluate_target_health.then(|| "`EvaluateTargetHealth`".into()));
            match (self.dns.own_health_checks, own) {
                (None, Some(own)) => bail!(
                    "{} has {own}; add `ownHealthChecks` to the step. With `replace`, only a run moves traffic, and \
                     disable-dns-switch puts yours back. With `keep`, Route 53 still fails over by itself, without \
                     the writer or the capacity, and can keep a run from moving traffic",
                    describe(record)
                ),
                (Some(OwnHealthChecks::Keep), _) => {
                    let Some(id) = users.or_else(|| self.kept(record)) else { continue };
                    let why = match checks.get(&id) {
                        Some(check) if check.health_check_config.r#type == "CALCULATED" => {
                            "one calculated check cannot hold another"
                        }
                        Some(_) => continue,
                        None => "the zone's account has no such check",
                    };
                    bail!(
                        "health check {id} on {} cannot be kept, since {why}; use `ownHealthChecks: replace`",
                        describe(record)
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The user's check that goes on deciding with ours.
    pub fn kept(&self, record: &RecordSet) -> Option<String> {
        let checks = &self.survey.checks;
        self.originals
            .of(record, checks)
            .health_check
            .filter(|id| self.dns.keeps_own() && checks.owner(id) == Some(Owner::User))
    }

    fn role_on(&self, record: &RecordSet) -> Role {
        self.kept(record).map_or(Role::In, Role::InWith)
    }

    /// The id is None until that check exists.
    pub fn wanted_on(&self, region: &Region, record: &RecordSet) -> Health {
        Health {
            health_check: self.survey.check(region, &self.role_on(record)).map(String::from),
            evaluate_target_health: self.dns.keeps_own()
                && self.originals.of(record, &self.survey.checks).evaluate_target_health,
        }
    }

    fn record_changes(&self, region: &Region, record: &RecordSet) -> Vec<String> {
        let (has, wanted, what) = (Health::of(record), self.wanted_on(region, record), describe(record));
        let mut changes = Vec::new();
        if wanted.health_check.is_none() || has.health_check != wanted.health_check {
            let replaced = has.health_check.filter(|id| self.kept(record).as_ref() != Some(id));
            let old = replaced.map(|id| format!(", in place of {id}, which then moves no traffic")).unwrap_or_default();
            changes.push(format!("attach \"{region} {}\" to {what}{old}", self.role_on(record).label()));
        }
        if has.evaluate_target_health != wanted.evaluate_target_health {
            let how = if wanted.evaluate_target_health { "on" } else { "off" };
            changes.push(format!("switch `EvaluateTargetHealth` {how} for {what}"));
        }
        changes
    }

    /// In an order in which they can be created.
    fn roles(&self) -> Vec<(Region, Role)> {
        let on_records = self.survey.records().map(|(region, record)| (region.clone(), self.role_on(record)));
        self.survey.roles().into_iter().chain(on_records).unique().collect()
    }

    pub fn missing_checks(&self) -> Vec<(Region, Role)> {
        self.roles().into_iter().filter(|(region, role)| self.survey.check(region, role).is_none()).collect()
    }

    pub fn missing_witnesses(&self) -> impl Iterator<Item = &Region> {
        let survey = &self.survey;
        survey
            .witnessed()
            .filter(|it| survey.witnessed_check(it).is_none_or(|id| survey.check(it, &Role::In) != Some(id)))
    }

    /// The flags that must be written, for the new health checks to keep traffic where it is.
    pub fn flag_changes(&self) -> Vec<(&Flag, flag::State)> {
        let (primary, let_in) = (self.wiring.primary.as_ref(), &self.serving.let_in);
        let are_right = served_by(self.flags.each_ref(), primary) == *let_in;
        let wanted = self.flags.iter().map(|flag| (flag, at_rest(&flag.region, let_in, primary)));
        wanted.filter(|(flag, to)| flag.object.is_none() || !are_right && flag.state() != *to).collect()
    }

    pub fn unstored_originals(&self) -> Vec<Unstored<'a>> {
        self.originals.unstored(self.survey.records().map(|(_, record)| record), &self.survey.checks)
    }

    /// The Regions whose table does not have `wiring`.
    pub fn unstored(&self) -> impl Iterator<Item = &'a Region> {
        let own = self.stored.iter().filter(|(_, it)| it.key == self.dns.identity());
        let own: BTreeMap<_, _> = own.map(|(region, it)| (*region, &it.value)).collect();
        self.setting.stacks.keys().filter(move |region| own.get(region) != Some(&&self.wiring))
    }

    /// The wirings from when these names moved with others, or without them.
    pub fn earlier(&self) -> impl Iterator<Item = &(&'a Region, Stored<Wiring>)> {
        self.stored.iter().filter(|(_, it)| it.key != self.dns.identity())
    }
}
