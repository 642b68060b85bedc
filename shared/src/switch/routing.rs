//! The `routingControls` step: sets its controls in one batch, through any endpoint of their cluster.

use std::collections::BTreeSet;

use futures::future::join_all;
use itertools::Itertools;

use super::{Decision, Grade, Intent, Reply, Situation, Switch, Verdict};
use crate::{
    aws::{ClusterEndpoint, ControlsOn, SafetyRule},
    error::{Error, ErrorName, Result},
    ids::{Arn, Region, Span, Time},
    observer::Observer,
    plan::RoutingControls,
    rules::live::Shown,
    run::Change,
};

/// How far behind an endpoint's reads can be.
const STALE_FOR: Span = Span(15);
/// The endpoints that a write needs.
const QUORUM: usize = 3;
const CHECK: &str = "routing-controls";
const RULE_FIX: &str = "Switchyard never overrides a safety rule; set the controls that it needs, or change the plan";

fn word(on: bool) -> &'static str {
    if on { "On" } else { "Off" }
}

fn words(states: &ControlsOn) -> String {
    states.iter().map(|(arn, on)| format!("{} is {}", arn.name(), word(*on))).join(", ")
}

/// `taken` is when AWS took this run's write, if it has.
fn judge(wanted: ControlsOn, seen: &ControlsOn, taken: Option<Time>, now: Time) -> Decision<ControlsOn> {
    match (*seen == wanted, taken) {
        (true, Some(_)) => Decision::Done(words(seen)),
        // The read may be from before someone else's change.
        (true, None) => Decision::DoneAfter(STALE_FOR, words(seen)),
        (false, Some(at)) if now < at + STALE_FOR + STALE_FOR => {
            Decision::Wait(format!("the cluster still shows that {}", words(seen)))
        }
        (false, Some(_)) => Decision::Refuse(format!(
            "something else has changed the controls since, and {}; find out what, and then use resume",
            words(seen)
        )),
        (false, None) => {
            let state = |arn: &Arn, on: bool| format!("{} {}", arn.name(), word(on));
            let change = |(arn, on): (&Arn, &bool)| Change {
                at: now,
                call: "UpdateRoutingControlStates".into(),
                before: state(arn, seen.get(arn) == Some(&true)),
                after: state(arn, *on),
            };
            let changes = wanted.iter().map(change).collect();
            Decision::Write(wanted, changes)
        }
    }
}

/// Whether the rule would refuse `wanted`. `seen` has the states of the rule's own controls.
fn refuses(rule: &SafetyRule, seen: &ControlsOn, wanted: &ControlsOn) -> bool {
    let guarded = rule.target_controls.as_ref().unwrap_or(&rule.controls);
    let on = rule.controls.iter().filter(|arn| wanted.get(*arn).or(seen.get(*arn)) == Some(&true)).count();
    let needed = match rule.rule_config.r#type.as_str() {
        "AND" => rule.controls.len(),
        "OR" => 1,
        _ => rule.rule_config.threshold,
    };
    guarded.iter().any(|arn| wanted.contains_key(arn)) && (on >= needed) == rule.rule_config.inverted
}

fn first_control(step: &RoutingControls) -> Result<&Arn> {
    step.arns().next().ok_or_else(|| ErrorName::InvalidInput.because("the step has no routing control"))
}

/// In a random order, as AWS advises, but with the Region being left last.
async fn endpoints(step: &RoutingControls, observer: &Observer<'_>, at: &Situation) -> Result<Vec<ClusterEndpoint>> {
    let Some(mut endpoints) = observer.cluster(first_control(step)?).await? else {
        return Err(ErrorName::SwitchRefused.because(format!(
            "the endpoints of the cluster of {} are not stored in {}; `switchyard apply FILE` stores them, or says why \
             it cannot",
            step.subject(),
            at.here()
        )));
    };
    fastrand::shuffle(&mut endpoints);
    endpoints.sort_by_key(|it| it.region == at.other_region.as_str());
    Ok(endpoints)
}

async fn states(step: &RoutingControls, observer: &Observer<'_>, arns: &[&Arn], at: &Situation) -> Result<ControlsOn> {
    let endpoints = endpoints(step, observer, at).await?;
    observer.fleet.clients(first_control(step)?).await?.controls(&endpoints, arns).await
}

/// The controls that send traffic to a Region: those that a run there turns on, or that a run elsewhere turns off.
fn controls_of<'a>(step: &'a RoutingControls, region: &Region) -> BTreeSet<&'a Arn> {
    step.regions.iter().flat_map(|(of, it)| if of == region { &it.turn_on } else { &it.turn_off }).collect()
}

async fn check_rules(step: &RoutingControls, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>> {
    let (clients, wanted) = (observer.fleet.clients(first_control(step)?).await?, step.wanted_in(at.here()));
    let rules = clients.safety_rules(&step.subject()).await?;
    let counted = rules.iter().flat_map(|rule| &rule.controls).unique().collect_vec();
    let seen = states(step, observer, &counted, at).await?;
    let mut verdicts = Vec::new();
    for rule in rules.iter().filter(|rule| refuses(rule, &seen, &wanted)) {
        // An earlier step, or an operator, may be meant to open a gate.
        let grade = if rule.controls.iter().all(|arn| wanted.contains_key(arn)) { Grade::Fail } else { Grade::Warn };
        let why = format!("as the controls are now, safety rule {} would refuse the step", rule.name);
        verdicts.push(grade(RULE_FIX.into()).of(CHECK, why));
    }
    let is_gate = |arn: &Arn| rules.iter().any(|it| it.target_controls.is_some() && it.controls.contains(arn));
    for arn in wanted.keys().filter(|arn| !is_gate(arn)) {
        if !clients.has_health_check(arn).await? {
            let fix = "create a health check for it in ARC, and attach that to the Region's records";
            let why = format!("routing control {} has no health check, so it moves no traffic", arn.name());
            verdicts.push(Grade::Warn(fix.into()).of(CHECK, why));
        }
    }
    Ok(verdicts)
}

/// Why a safety rule must refuse the step, whatever the other controls are. Only us-west-2 shows the rules.
pub(super) async fn refusing_rule(step: &RoutingControls, observer: &Observer<'_>, at: &Situation) -> Option<String> {
    let verdicts = crate::aws::briefly(check_rules(step, observer, at)).await.ok()?;
    let refusal = verdicts.into_iter().find(|verdict| matches!(verdict.grade, Grade::Fail(_)))?;
    Some(format!("{}. {RULE_FIX}", refusal.message))
}

impl Switch for RoutingControls {
    type Seen = ControlsOn;
    type Write = ControlsOn;

    const PASSING_REFUSALS: &[&str] = &[];

    fn subject(&self) -> String {
        first_control(self).map_or("", Arn::control_panel).into()
    }

    async fn read(&self, observer: &Observer<'_>, _: &[Intent<ControlsOn>], at: &Situation) -> Result<ControlsOn> {
        states(self, observer, &self.wanted_in(at.here()).keys().collect_vec(), at).await
    }

    fn decide(&self, seen: &ControlsOn, sent: &[Intent<ControlsOn>], at: &Situation) -> Decision<ControlsOn> {
        let wanted = self.wanted_in(at.here());
        let taken = sent.iter().rfind(|it| it.at >= at.began && it.write == wanted && it.reply == Reply::Taken);
        let taken = taken.map(|intent| intent.at);
        judge(wanted, seen, taken, at.now)
    }

    async fn write(&self, observer: &Observer<'_>, wanted: &ControlsOn, at: &Situation) -> Result<()> {
        let endpoints = endpoints(self, observer, at).await?;
        match observer.fleet.clients(first_control(self)?).await?.set_controls(&endpoints, wanted).await {
            Err(error) if error.is_from_safety_rule() => {
                Err(Error { cause: format!("{error}. {RULE_FIX}"), transient: false, ..error })
            }
            other => other,
        }
    }

    async fn check(&self, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>> {
        let endpoints = match endpoints(self, observer, at).await {
            Err(error) if error.name == ErrorName::SwitchRefused => {
                let why = format!("the endpoints of the cluster of {} are not stored", self.subject());
                return Ok(vec![
                    Grade::Fail("apply the plan again, which stores them or says why not".into()).of(CHECK, why),
                ]);
            }
            other => other?,
        };
        let (clients, wanted) = (observer.fleet.clients(first_control(self)?).await?, self.wanted_in(at.here()));
        let arns = wanted.keys().collect_vec();
        let reads = join_all(endpoints.iter().map(|endpoint| clients.controls_at(endpoint, &arns))).await;
        let errors = reads.iter().filter_map(|read| read.as_ref().err()).collect_vec();
        let count = format!("{} of {} cluster endpoints answer", reads.len() - errors.len(), reads.len());
        let fix = "check the controls' ARNs, and that no policy denies the calls in any of the endpoints' five Regions";
        let mut verdicts = vec![match errors.iter().min_by_key(|error| error.transient) {
            Some(error) if reads.len() - errors.len() < QUORUM => {
                return Ok(vec![Grade::Fail(fix.into()).of(CHECK, format!("{count}; {error}"))]);
            }
            Some(error) if !error.transient => Grade::Warn(fix.into()).of(CHECK, format!("{count}; {error}")),
            _ => Grade::Ok.of(CHECK, count),
        }];
        verdicts.extend(check_rules(self, observer, at).await.unwrap_or_else(|error| {
            let why = format!("the safety rules and health checks could not be read: {error}");
            vec![Grade::Warn("check again later; a run does not need this call".into()).of(CHECK, why)]
        }));
        Ok(verdicts)
    }

    async fn shown(&self, observer: &Observer<'_>, _: &[Intent<ControlsOn>], at: &Situation) -> Result<Option<Shown>> {
        let regions = [at.here(), &at.other_region];
        let [ours, theirs] = regions.map(|region| controls_of(self, region));
        let own = [&ours - &theirs, &theirs - &ours];
        if own.iter().any(BTreeSet::is_empty) {
            return Ok(None);
        }
        let seen = states(self, observer, &own.iter().flatten().copied().collect_vec(), at).await?;
        let live = regions.into_iter().zip(&own).filter(|(_, own)| own.iter().any(|arn| seen[*arn]));
        let live = live.map(|(region, _)| region.clone()).collect_vec();
        // With every record unhealthy, Route 53 answers as if all were healthy.
        let regions = if live.is_empty() { regions.map(Region::clone).into() } else { live };
        Ok(Some(Shown { regions: regions.into_iter().collect(), ..Shown::default() }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn arn(name: char) -> Arn {
        format!("arn:aws:route53-recovery-control::111122223333:controlpanel/p/routingcontrol/{name}").parse().unwrap()
    }

    /// A capital is a control that is on.
    fn states(letters: &str) -> ControlsOn {
        letters.chars().map(|it| (arn(it.to_ascii_lowercase()), it.is_uppercase())).collect()
    }

    #[test]
    fn a_read_is_believed_only_after_our_write_or_once_it_cannot_be_stale() {
        let now = Time::UNIX_EPOCH + Span(100);
        for (seen, taken, expected) in [
            ("Ew", None, "Write("),
            ("EW", None, "Write("),
            ("eW", None, "DoneAfter(Span(15), \"e is Off, w is On\")"),
            ("eW", Some(99), "Done("),
            ("Ew", Some(80), "Wait(\"the cluster still shows that e is On, w is Off\")"),
            ("Ew", Some(60), "Refuse(\"something else has changed"),
        ] {
            let taken = taken.map(|second| Time::UNIX_EPOCH + Span(second));
            let decision = format!("{:?}", judge(states("eW"), &states(seen), taken, now));
            assert!(decision.starts_with(expected), "{seen}, {taken:?}: {decision}");
        }
    }

    #[test]
    fn a_safety_rule_judges_the_end_state_of_the_controls_that_it_guards() {
        // Its type and whether it is inverted, its controls, a gate's targets, the states now, and the batch.
        for case @ (kind, inverted, controls, targets, seen, wanted, expected) in [
            ("ATLEAST", false, "ew", None, "Ew", "eW", false),
            ("ATLEAST", false, "ew", None, "Ew", "e", true),
            ("ATLEAST", false, "ab", None, "ab", "eW", false),
            ("AND", true, "ew", None, "Ew", "W", true),
            ("AND", true, "ew", None, "Ew", "eW", false),
            ("OR", false, "g", Some("ew"), "g", "eW", true),
            ("OR", false, "g", Some("ew"), "G", "eW", false),
            ("OR", false, "g", Some("ew"), "G", "g", false),
        ] {
            let arns = |names: &str| names.chars().map(arn).collect_vec();
            let rule = json!({
                "Name": "rule", "AssertedControls": arns(controls), "TargetControls": targets.map(arns),
                "RuleConfig": {"Type": kind, "Threshold": 1, "Inverted": inverted},
            });
            let rule = serde_json::from_value(rule).unwrap();
            assert_eq!(refuses(&rule, &states(seen), &states(wanted)), expected, "{case:?}");
        }
    }
}
