//! The `dns` step: sets this Region's flag, and waits until the zone's name servers give the new answer.

mod check;
#[cfg(test)]
mod tests;

use std::time::Duration;

use tokio::time::timeout;

use super::{Decision, Intent, Situation, Switch, Verdict};
use crate::{
    aws::LOST_RACE,
    dns::{
        Answers, FlagWrite, Wiring, enable_command,
        flag::{Flag, State, served_by},
    },
    error::{Error, ErrorName, Result},
    ids::{Region, Span, Time},
    input::Action,
    observer::Observer,
    run::{Change, DnsSwitch},
};

/// Writes to the other Region's flag, after which it counts as stuck.
const MOST_ATTEMPTS: usize = 5;
/// A takeover's first write is the same whatever the other Region's flag says, so it waits only this long to read that.
const BEFORE_TAKEOVER: Duration = Duration::from_millis(250);

pub struct SeenDns {
    wiring: Wiring,
    own: Flag,
    /// None if it cannot be read.
    other: Option<Flag>,
    answers: Answers,
}

/// What a run is after.
struct Aim<'a> {
    here: &'a Region,
    there: &'a Region,
    /// To be the only Region served, and not just to be back in.
    alone: bool,
    /// The command that repairs the wiring.
    repair: String,
}

impl SeenDns {
    /// `sent` is what this step has sent in this run.
    fn judge(&self, aim: &Aim<'_>, sent: &[&FlagWrite], now: Time) -> Decision<Vec<FlagWrite>> {
        let Self { wiring, own, other, answers } = self;
        let Aim { here, there, alone, repair } = aim;
        // With both Regions out, Route 53 answers with the primary.
        let needs_to_be_in = !*alone || wiring.primary.as_ref() != Some(here);
        // This run's own takeover is enough against a settled one.
        let is_in_the_way = |other: &&Flag| if *alone { other.state() == State::Takeover } else { other.takes_over() };
        let stale = other.as_ref().filter(|other| needs_to_be_in && is_in_the_way(other));

        // Each run writes its own flag afresh, so that it is the later one when the other Region returns.
        let is_ours =
            own.object.as_ref().is_some_and(|it| sent.iter().any(|w| w.region == **here && w.text == it.text));
        // Putting this Region back must not also put back the other, if a run took that out.
        let keeps_other_out = own.takes_over() && stale.is_none_or(|other| own.is_later_than(other));
        let own_write = match *alone {
            true => (!is_ours).then_some((own, State::Takeover)),
            false => (!is_ours && !keeps_other_out).then_some((own, State::Rejoin)),
        };
        let attempts = sent.iter().filter(|write| write.region == **there).count();
        let other_write = stale.map(|other| (other, if *alone { State::StandDown } else { State::Clear }));
        let writes: Vec<_> = own_write.into_iter().chain(other_write.filter(|_| attempts < MOST_ATTEMPTS)).collect();
        if !writes.is_empty() {
            let (writes, changes) = writes.into_iter().map(|(flag, to)| self.write(flag, to, now)).unzip();
            return Decision::Write(writes, changes);
        }
        if stale.is_some() {
            return Decision::Refuse(stuck(wiring, here, there, "cannot be changed"));
        }

        let settles = other.iter().chain([own]).map(Flag::written).max().unwrap_or(now) + wiring.network.check_delay;
        let outcome = if *alone {
            format!("{} leads only to {here}", wiring.name)
        } else {
            format!("{here} is in {}", wiring.name)
        };
        let caches = format!("clients may keep the old answer for its TTL of {}", wiring.ttl);
        if wiring.is_private() {
            let unread =
                if other.is_none() { format!(", and the flag in {there} cannot be read") } else { String::new() };
            return match Span::between(now, settles) {
                Span(0) => Decision::Done(format!("unproved: {outcome}, but its zone is private{unread}; {caches}")),
                left => Decision::Wait(format!("a private zone cannot be asked, so the health checks get {left} more")),
            };
        }
        match answers.prove(wiring, here, there, *alone) {
            Ok(proof) => match answers.forgotten_type(wiring, here).filter(|_| *alone) {
                None => Decision::Done(format!(
                    "{outcome}, proved by {proof} at {} name servers; {caches}",
                    answers.servers
                )),
                Some(kind) => Decision::Refuse(format!(
                    "{} has moved, but not its {kind} record, which was added after it was set up; point that at {here} \
                     or delete it, and then use resume",
                    wiring.name
                )),
            },
            Err(why) if now <= settles => Decision::Wait(why),
            Err(_) if needs_to_be_in && other.is_none() && answers.is_in(here) == Some(false) => {
                Decision::Refuse(stuck(wiring, here, there, "cannot be reached"))
            }
            Err(why) => Decision::Wait(format!(
                "{why}, {} after the flag was set. It stays set; `switchyard check` says what is wrong, and {repair} \
                 repairs it",
                Span::between(own.written(), now).rough()
            )),
        }
    }

    fn write(&self, flag: &Flag, to: State, now: Time) -> (FlagWrite, Change) {
        let side = |state| format!("{} flag in {}: {state}", self.wiring.name, flag.region);
        let change = Change { at: now, call: "PutObject".into(), before: side(flag.state()), after: to.to_string() };
        (FlagWrite::new(flag, &self.wiring.sides[&flag.region].flag, to), change)
    }
}

fn stuck(wiring: &Wiring, here: &Region, there: &Region, how: &str) -> String {
    let (flag, check) = (&wiring.sides[there].flag, &wiring.sides[here].health_check);
    format!(
        "a stale flag in {there}, {flag}, keeps {here} out of {} and {how}. Traffic moves by itself when S3 in {there} \
         recovers or stops altogether; then use resume. If Route 53's API answers, you can move it now: take health \
         check {check} off the records of {here}",
        wiring.name
    )
}

fn is_takeover(switch: &DnsSwitch, at: &Situation) -> bool {
    !switch.active_active || at.input.action == Action::Deactivate
}

async fn stored_wiring(switch: &DnsSwitch, observer: &Observer<'_>, at: &Situation) -> Result<Option<Wiring>> {
    Wiring::stored(&observer.table, &switch.step, [at.here(), &at.other_region]).await
}

impl Switch for DnsSwitch {
    type Seen = SeenDns;
    type Write = Vec<FlagWrite>;

    const PASSING_REFUSALS: &[&str] = LOST_RACE;

    fn subject(&self) -> String {
        self.step.identity()
    }

    async fn read(&self, observer: &Observer<'_>, sent: &[Intent<Self::Write>], at: &Situation) -> Result<SeenDns> {
        let Some(wiring) = stored_wiring(self, observer, at).await? else {
            return Err(ErrorName::SwitchRefused.because(format!(
                "{} is not set up in {}; deploy both stacks with DnsSwitch=true, and run {}",
                self.step.record_name,
                at.here(),
                enable_command(&at.deployment, &at.input.plan)
            )));
        };
        let aws = observer.fleet.aws();
        let is_first = is_takeover(self, at) && !at.run.dry && sent.iter().all(|intent| intent.run != at.run);
        let other = timeout(if is_first { BEFORE_TAKEOVER } else { Duration::MAX }, wiring.flag(aws, &at.other_region));
        let (own, other, answers) = futures::join!(wiring.flag(aws, at.here()), other, wiring.ask(aws.transport()));
        let other = other.unwrap_or_else(|_| Err(Error::too_slow()));
        let other = other.inspect_err(|error| tracing::warn!(%error, "the other Region's flag was not read")).ok();
        Ok(SeenDns { own: own?, other, answers, wiring })
    }

    fn decide(&self, seen: &SeenDns, sent: &[Intent<Self::Write>], at: &Situation) -> Decision<Self::Write> {
        let aim = Aim {
            here: at.here(),
            there: &at.other_region,
            alone: is_takeover(self, at),
            repair: enable_command(&at.deployment, &at.input.plan),
        };
        let sent = sent.iter().filter(|intent| intent.run == at.run).flat_map(|intent| &intent.write);
        seen.judge(&aim, &sent.collect::<Vec<_>>(), at.now)
    }

    async fn write(&self, observer: &Observer<'_>, writes: &Self::Write, at: &Situation) -> Result<()> {
        for write in writes {
            match write.send(observer.fleet.aws()).await {
                // However the other Region fails, this counts as one attempt, and `judge` says when to stop.
                Err(error) if write.region != *at.here() => return Err(Error::transient(error.cause)),
                sent => sent?,
            }
        }
        Ok(())
    }

    async fn check(&self, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>> {
        Ok(check::all(&self.step, stored_wiring(self, observer, at).await?, observer, at).await)
    }

    async fn live(&self, observer: &Observer<'_>, at: &Situation) -> Result<Option<Vec<Region>>> {
        let Some(wiring) = stored_wiring(self, observer, at).await? else { return Ok(None) };
        let aws = observer.fleet.aws();
        let (own, other, answers) = futures::join!(
            wiring.flag(aws, at.here()),
            wiring.flag(aws, &at.other_region),
            wiring.ask(aws.transport())
        );
        // While the name servers are catching up with the flags, what either shows is live.
        let by_flags = own.and_then(|own| Ok(served_by([&own, &other?], wiring.primary.as_ref())));
        let live = match (answers.served(&wiring), by_flags) {
            (Some(answered), by_flags) => &answered | &by_flags.unwrap_or_default(),
            (None, by_flags) => by_flags?,
        };
        Ok(Some(live.into_iter().collect()))
    }
}
