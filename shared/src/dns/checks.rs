//! The health checks that turn two flags into "this Region is in", and what any check in the account makes of them.

use itertools::{Itertools, iproduct};

use super::{
    Location,
    flag::{Flag, PREFIX, State},
};
use crate::{
    aws::{
        route53::{CheckConfig, Children, HealthCheck, OUR_REFERENCE},
        signed::url_suffix,
    },
    ids::Region,
};

/// What one of a Region's health checks is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Watching(Watcher),
    /// Healthy while enough of its watchers are.
    In,
    /// As `In`, and the user's check with this id must pass too. A calculated check cannot hold another.
    InWith(String),
}

/// A check that reads a flag. All but `Readable` are healthy while they let the Region in.
///
/// A check's threshold counts in both directions. So that a takeover shows after one probe but is lost only after
/// three, two checks watch for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Watcher {
    NotTakenOver,
    NotTakenOverAtOnce,
    NotNewlyTakenOver,
    NotStandingDown,
    TakingOver,
    /// It moves no traffic.
    Readable,
}

use Watcher::*;

/// How a Region's watchers add up.
pub struct Rule {
    pub watchers: &'static [Watcher],
    /// How many must be healthy.
    pub threshold: u32,
}

impl Rule {
    pub fn of(region: &Region, primary: Option<&Region>) -> Self {
        match primary {
            Some(primary) if primary == region => {
                Self { watchers: &[NotTakenOver, NotTakenOverAtOnce, NotStandingDown], threshold: 3 }
            }
            // The primary is served whenever it is in, so taking the secondary out faster would move nothing.
            Some(_) => Self { watchers: &[NotTakenOver, NotStandingDown], threshold: 2 },
            // A settled takeover fails one of these and a new one two, so only a new one outweighs `TakingOver`.
            None => {
                Self { watchers: &[TakingOver, NotNewlyTakenOver, NotTakenOverAtOnce, NotStandingDown], threshold: 3 }
            }
        }
    }
}

impl Role {
    /// Follows the Region's name. People read it, so it has none of a flag's words.
    pub fn label(&self) -> String {
        match self {
            Self::Watching(NotTakenOver) => "is not kept out".into(),
            Self::Watching(NotTakenOverAtOnce) => "is not kept out, by the last probe".into(),
            Self::Watching(NotNewlyTakenOver) => "is not newly kept out".into(),
            Self::Watching(NotStandingDown) => "does not keep itself out".into(),
            Self::Watching(TakingOver) => "claims the traffic".into(),
            Self::Watching(Readable) => "has a readable flag".into(),
            Self::In => "is in".into(),
            Self::InWith(own) => format!("is in, and {own} passes"),
        }
    }
}

/// A flag, as the health checkers reach it.
#[derive(Clone, Copy)]
pub struct Watched<'a> {
    pub region: &'a Region,
    pub location: &'a Location,
}

impl Watched<'_> {
    pub fn host(self) -> String {
        format!("{}.s3.{}.{}", self.location.bucket, self.region, url_suffix(self.region.as_str()))
    }

    fn is_read_by(self, config: &CheckConfig) -> bool {
        config.r#type == "HTTPS_STR_MATCH"
            && config.port.is_none_or(|port| port == 443)
            && config.fully_qualified_domain_name == Some(self.host())
            && config.resource_path == Some(format!("/{}", self.location.key))
    }

    /// Whether a check that reads this flag finds its word. None for any other check.
    pub fn passes(self, config: &CheckConfig, flag: &Flag) -> Option<bool> {
        let word = config.search_string.as_ref().filter(|_| self.is_read_by(config))?;
        Some(flag.object.as_ref().is_some_and(|object| object.text.contains(word)))
    }
}

impl Watcher {
    /// `own` is the flag of the Region that it is for.
    pub fn config(self, own: Watched<'_>, other: Watched<'_>) -> CheckConfig {
        let (takeover, new_takeover) = (State::Takeover.to_string(), format!("{PREFIX} {}", State::Takeover));
        let (flag, word, probes) = match self {
            NotTakenOver => (other, takeover, 3),
            NotTakenOverAtOnce => (other, takeover, 1),
            NotNewlyTakenOver => (other, new_takeover, 3),
            NotStandingDown => (own, State::StandDown.to_string(), 1),
            TakingOver => (own, new_takeover, 3),
            Readable => (own, PREFIX.into(), 3),
        };
        CheckConfig {
            port: Some(443),
            r#type: "HTTPS_STR_MATCH".into(),
            resource_path: Some(format!("/{}", flag.location.key)),
            fully_qualified_domain_name: Some(flag.host()),
            search_string: Some(word),
            request_interval: Some(if self == Readable { 30 } else { 10 }),
            failure_threshold: Some(probes),
            inverted: Some(!matches!(self, TakingOver | Readable)),
            enable_sni: Some(true),
            ..CheckConfig::default()
        }
    }
}

pub fn at_least(threshold: u32, children: &[&str]) -> CheckConfig {
    CheckConfig {
        r#type: "CALCULATED".into(),
        health_threshold: Some(threshold),
        child_health_checks: Some(Children { items: children.iter().map(ToString::to_string).collect() }),
        ..CheckConfig::default()
    }
}

pub fn children(config: &CheckConfig) -> impl Iterator<Item = &String> {
    config.child_health_checks.iter().flat_map(|it| &it.items)
}

fn acts_like(has: &CheckConfig, wanted: &CheckConfig) -> bool {
    let essence = |it: &CheckConfig| {
        let children = children(it).cloned().sorted().collect_vec();
        let watched = [&it.fully_qualified_domain_name, &it.resource_path, &it.search_string].map(Clone::clone);
        let numbers = match children.as_slice() {
            [] => [it.request_interval, it.failure_threshold, Some(it.port.unwrap_or(443).into())],
            _ => [it.health_threshold, None, None],
        };
        (it.r#type.clone(), watched, children, numbers, it.inverted == Some(true), it.disabled == Some(true))
    };
    essence(has) == essence(wanted)
}

/// Whether the checkers reach an endpoint, by Route 53's rule: more than 18% of them succeed.
pub fn passes(reports: &[String]) -> Option<bool> {
    let successes = reports.iter().filter(|report| report.starts_with("Success")).count();
    (!reports.is_empty()).then_some(successes * 100 > reports.len() * 18)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Switchyard,
    Arc,
    User,
}

impl Owner {
    pub fn of(check: &HealthCheck) -> Self {
        let service = check.linked_service.as_ref().and_then(|it| it.service_principal.as_deref()).unwrap_or_default();
        if check.caller_reference.as_ref().is_some_and(|it| it.starts_with(OUR_REFERENCE)) {
            Self::Switchyard
        } else if check.health_check_config.r#type == "RECOVERY_CONTROL" || is_of_arc(service) {
            Self::Arc
        } else {
            Self::User
        }
    }
}

fn is_of_arc(service: &str) -> bool {
    service.starts_with("arc-") || service.contains("route53-recovery")
}

/// All of an account's health checks, in the order of their ids.
#[derive(Clone, Debug, Default)]
pub struct Checks(pub Vec<HealthCheck>);

impl Checks {
    pub fn new(mut all: Vec<HealthCheck>) -> Self {
        all.sort_by(|a, b| a.id.cmp(&b.id));
        Self(all)
    }

    pub fn get(&self, id: &str) -> Option<&HealthCheck> {
        self.0.iter().find(|check| check.id == id)
    }

    /// None if the account has no such check.
    pub fn owner(&self, id: &str) -> Option<Owner> {
        self.get(id).map(Owner::of)
    }

    pub fn like(&self, wanted: &CheckConfig) -> Option<&str> {
        self.0.iter().find(|check| acts_like(&check.health_check_config, wanted)).map(|check| check.id.as_str())
    }

    /// A check and its children.
    pub fn family(&self, id: &str) -> Vec<&HealthCheck> {
        let check = self.get(id);
        let children = check.iter().flat_map(|it| children(&it.health_check_config)).filter_map(|id| self.get(id));
        children.chain(check).collect()
    }

    /// `passes` says whether what a check watches passes, before any inversion. None if that is not known.
    pub fn is_healthy(&self, id: &str, passes: &impl Fn(&HealthCheck) -> Option<bool>) -> Option<bool> {
        let check = self.get(id)?;
        let config = &check.health_check_config;
        let plain = if config.disabled == Some(true) {
            true
        } else if config.r#type == "CALCULATED" {
            let each: Vec<_> = children(config).map(|id| self.is_healthy(id, passes)).collect::<Option<_>>()?;
            each.into_iter().map(u32::from).sum::<u32>() >= config.health_threshold?
        } else {
            passes(check)?
        };
        Some(plain != (config.inverted == Some(true)))
    }

    /// Whether a check is healthy exactly while the flags let `own`'s Region in, given that the user's checks are.
    pub fn follows_flags(&self, id: &str, own: Watched<'_>, other: Watched<'_>, has_primary: bool) -> bool {
        let states = [State::Clear, State::Takeover, State::StandDown, State::Settled];
        let states = states.into_iter().filter(|state| *state != State::Settled || !has_primary);
        let flags = |of: Watched<'_>| {
            let lost = Flag { region: of.region.clone(), object: None };
            states.clone().map(|state| lost.set_to(state)).chain([lost.clone()]).collect_vec()
        };
        iproduct!(flags(own), flags(other)).all(|(own_flag, other_flag)| {
            let passes = |check: &HealthCheck| {
                let config = &check.health_check_config;
                let by_flags = own.passes(config, &own_flag).or(other.passes(config, &other_flag));
                by_flags.or((Owner::of(check) == Owner::User).then(|| as_if_healthy(check)))
            };
            self.is_healthy(id, &passes) == Some(own_flag.is_in(&other_flag))
        })
    }
}

/// What a healthy check watches passes, unless the check is inverted.
pub fn as_if_healthy(check: &HealthCheck) -> bool {
    check.health_check_config.inverted != Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dns::flag::tests::{east, west};

    fn check(id: &str, health_check_config: CheckConfig) -> HealthCheck {
        let caller_reference = Some(if id == "own" { "theirs" } else { OUR_REFERENCE }.into());
        HealthCheck { id: id.into(), health_check_config, caller_reference, linked_service: None }
    }

    /// Whether us-east-1's checks follow the flags, after an edit. The calculated one is the last.
    fn follows(primary: Option<&Region>, edit: impl Fn(&mut Vec<HealthCheck>)) -> bool {
        let regions = [east(), west()];
        let locations = ["e", "w"].map(|bucket| Location { bucket: bucket.into(), key: "k".into() });
        let [own, other] = [0, 1].map(|it| Watched { region: &regions[it], location: &locations[it] });
        let Rule { watchers, threshold } = Rule::of(&east(), primary);
        let mut all = watchers.iter().map(|it| check(&format!("{it:?}"), it.config(own, other))).collect_vec();
        all.push(check("in", at_least(threshold, &all.iter().map(|it| it.id.as_str()).collect_vec())));
        edit(&mut all);
        Checks::new(all).follows_flags("in", own, other, primary.is_some())
    }

    fn calculated(all: &mut [HealthCheck]) -> &mut CheckConfig {
        &mut all.last_mut().unwrap().health_check_config
    }

    #[test]
    fn the_checks_follow_the_flags_until_an_edit_changes_their_meaning() {
        type Edit = fn(&mut Vec<HealthCheck>);
        let with_own: Edit = |all| {
            all.insert(0, check("own", CheckConfig { r#type: "TCP".into(), ..CheckConfig::default() }));
            calculated(all).child_health_checks.as_mut().unwrap().items.push("own".into());
            *calculated(all).health_threshold.as_mut().unwrap() += 1;
        };
        let turned_around: Edit = |all| {
            let threshold = u32::try_from(all.len()).unwrap() - calculated(all).health_threshold.unwrap();
            for config in all.iter_mut().map(|it| &mut it.health_check_config) {
                config.inverted = Some(config.inverted != Some(true));
            }
            calculated(all).health_threshold = Some(threshold);
        };
        let edits: [(&str, Edit, bool); 8] = [
            ("none", |_| {}, true),
            ("with the user's check", with_own, true),
            ("each turned around, as earlier releases had them", turned_around, true),
            ("disabled", |all| calculated(all).disabled = Some(true), false),
            ("inverted", |all| calculated(all).inverted = Some(true), false),
            ("a lower threshold", |all| *calculated(all).health_threshold.as_mut().unwrap() -= 1, false),
            ("a watcher is gone", |all| drop(all.remove(0)), false),
            ("another object", |all| all[0].health_check_config.resource_path = Some("/x".into()), false),
        ];
        for (primary, (case, edit, expected)) in iproduct!([None, Some(east()), Some(west())], edits) {
            assert_eq!(follows(primary.as_ref(), edit), expected, "{case}, with primary {primary:?}");
        }
    }

    #[test]
    fn a_check_with_other_timing_is_not_the_one_wanted() {
        let (region, location) = (east(), Location { bucket: "b".into(), key: "k".into() });
        let flag = Watched { region: &region, location: &location };
        let wanted = NotTakenOver.config(flag, flag);
        for (has, expected) in [
            (CheckConfig { port: None, enable_sni: None, disabled: Some(false), ..wanted.clone() }, true),
            (CheckConfig { failure_threshold: Some(1), ..wanted.clone() }, false),
            (CheckConfig { request_interval: Some(30), ..wanted.clone() }, false),
            (CheckConfig { disabled: Some(true), ..wanted.clone() }, false),
        ] {
            assert_eq!(acts_like(&has, &wanted), expected, "{has:?}");
        }
    }
}
