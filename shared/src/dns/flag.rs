//! A name's two flags, one in each Region's bucket, and what they mean together.
//!
//! A Region's records are *out* while the other Region's flag says `takeover` or its own says `stand-down`. A flag that
//! the health checkers cannot read says neither. A *settled* takeover gives way to the other Region's new one.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    aws::Object,
    ids::{Region, Time},
};

/// Every flag starts with this, so that a health check can tell a flag that is clear from one that it cannot read.
pub const PREFIX: &str = "flag:";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Clear,
    /// A run here took the other Region out.
    Takeover,
    /// A takeover that the other Region has accepted by standing down. With no primary, the Region that is served
    /// must rest on some flag, and this one cannot undo a later failover when its Region returns from an outage.
    Settled,
    /// This Region stays out, even if the other's flag is lost.
    StandDown,
    /// A run here put this Region back. To the health checkers, the same as `Clear`.
    Rejoin,
}

use State::*;

impl State {
    /// What it says of its Region, for people.
    pub fn meaning(self) -> &'static str {
        match self {
            Clear | Rejoin => "may serve",
            Takeover | Settled => "serves alone",
            StandDown => "does not serve",
        }
    }

    /// Reads a flag's text as the health checkers do.
    pub fn said_by(text: &str) -> Self {
        [Settled, Takeover, StandDown, Rejoin].into_iter().find(|it| text.contains(&it.to_string())).unwrap_or(Clear)
    }
}

/// The word in the flag, for the health checkers. People are shown its `meaning`.
impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Clear => "clear",
            Takeover => "takeover",
            Settled => "settled takeover",
            StandDown => "stand-down",
            Rejoin => "rejoin",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    pub region: Region,
    pub object: Option<Object>,
}

impl Flag {
    pub fn state(&self) -> State {
        self.object.as_ref().map_or(Clear, |object| State::said_by(&object.text))
    }

    pub fn written(&self) -> Time {
        self.object.as_ref().map_or(Time::UNIX_EPOCH, |object| object.written)
    }

    /// An ETag is a hash of the text, so each write ends in another number of newlines than the last. Otherwise a late
    /// write's `If-Match` would pass over a flag that a run has since set again.
    pub fn next_text(&self, state: State) -> String {
        let newlines = self.object.as_ref().map_or(0, |object| object.text.matches('\n').count());
        format!("{PREFIX} {state}{}", "\n".repeat(newlines % 16 + 1))
    }

    pub fn set_to(&self, state: State) -> Self {
        let object = Object { text: self.next_text(state), etag: String::new(), written: self.written() };
        Self { region: self.region.clone(), object: Some(object) }
    }

    /// Whether this flag's Region is in, given the other's flag.
    pub fn is_in(&self, other: &Self) -> bool {
        let is_kept_out = other.state() == Takeover || (other.state() == Settled && self.state() != Takeover);
        self.state() != StandDown && !is_kept_out
    }

    pub fn takes_over(&self) -> bool {
        matches!(self.state(), Takeover | Settled)
    }

    /// Both Regions must agree on this, so a tie goes by name.
    pub fn is_later_than(&self, other: &Self) -> bool {
        match (self.state(), other.state()) {
            (Takeover, Settled) => true,
            (Settled, Takeover) => false,
            _ => (self.written(), &self.region) > (other.written(), &other.region),
        }
    }
}

/// The Regions that Route 53 answers with, given whether each is in. With both out, it answers as if both were in.
pub fn served(regions: [(&Region, bool); 2], primary: Option<&Region>) -> BTreeSet<Region> {
    match regions {
        [(only, true), (_, false)] | [(_, false), (only, true)] => [only.clone()].into(),
        [(a, _), (b, _)] => primary.map_or_else(|| [a.clone(), b.clone()].into(), |primary| [primary.clone()].into()),
    }
}

pub fn served_by([a, b]: [&Flag; 2], primary: Option<&Region>) -> BTreeSet<Region> {
    served([(&a.region, a.is_in(b)), (&b.region, b.is_in(a))], primary)
}

/// The flag that keeps `served` as it is, and owes nothing.
pub fn at_rest(region: &Region, served: &BTreeSet<Region>, primary: Option<&Region>) -> State {
    match (served.len() > 1 || served.first() == primary, served.contains(region)) {
        (true, _) => Clear,
        (false, true) if primary.is_none() => Settled,
        (false, true) => Takeover,
        (false, false) => StandDown,
    }
}

/// What decides which flags are at rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Routing<'a> {
    pub primary: Option<&'a Region>,
    /// The user's own health checks may move traffic too.
    pub keeps_own: bool,
}

/// The state that `own`'s Region owes its flag. `prevails` says whether its flag stands, if two runs have left the flags at odds.
pub fn owed(own: &Flag, other: &Flag, routing: Routing<'_>, prevails: bool) -> Option<State> {
    let role = match routing.primary {
        Some(primary) if *primary == own.region => Role::Primary,
        Some(_) => Role::Secondary,
        None => Role::Equal,
    };
    match (own.state(), other.state(), role) {
        // At odds: the flag that does not prevail would undo the other's run.
        (Takeover | Settled, Takeover | Settled | Rejoin, _) | (Rejoin, Takeover | Settled, _) if prevails => None,
        (Takeover | Settled, Takeover | Settled, _) => Some(StandDown),
        (Takeover | Settled, Rejoin, _) => Some(Clear),
        // Only one flag holds the traffic, and losing it would put a Region back in.
        (Clear | Rejoin, Takeover | Settled, _) => Some(StandDown),
        (Clear | Rejoin, StandDown, Role::Secondary) => Some(Takeover),
        (Clear | Rejoin, StandDown, Role::Equal) => Some(Settled),
        // A takeover that is no longer needed could go stale. The primary needs no flag to be served.
        (Takeover | Settled, StandDown, Role::Primary) => Some(Clear),
        // Otherwise an outage here would end with this Region served again.
        (Takeover, StandDown, Role::Equal) => Some(Settled),
        // Otherwise the user's own health checks could not move traffic here.
        (StandDown, Clear | Rejoin, Role::Secondary) if routing.keeps_own => Some(Clear),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Role {
    Primary,
    Secondary,
    /// Weighted or latency records.
    Equal,
}

/// What the schedule knows besides the flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting<'a> {
    pub routing: Routing<'a>,
    /// The Region that has the writer.
    pub writer: Option<&'a Region>,
    /// A Region that is not served, and whose failover a `restore` has lowered since it set its flag.
    pub given_up: Option<&'a Region>,
}

/// The next change that `own`'s Region makes: to its own flag, or to stand down that of a Region that may be too sick to.
pub fn next_change<'f>(own: &'f Flag, other: &'f Flag, setting: Setting<'_>) -> Option<(&'f Flag, State)> {
    let prevails = match setting.given_up {
        Some(region) => *region == other.region,
        None => own.is_later_than(other),
    };
    let ours = owed(own, other, setting.routing, prevails).map(|to| (own, to));
    let theirs = owed(other, own, setting.routing, !prevails).map(|to| (other, to)).filter(|(_, to)| *to == StandDown);
    let keeps_the_writer_served = |(flag, to): &(&Flag, State)| {
        let changed = flag.set_to(*to);
        let after = if flag.region == own.region { [&changed, other] } else { [own, &changed] };
        let leaves = |writer: &Region| {
            served_by([own, other], setting.routing.primary).contains(writer)
                && !served_by(after, setting.routing.primary).contains(writer)
        };
        !setting.writer.is_some_and(|writer| leaves(writer) || (*to == StandDown && flag.region == *writer))
    };
    ours.into_iter().chain(theirs).find(keeps_the_writer_served)
}

#[cfg(test)]
pub(crate) mod tests {
    use itertools::iproduct;

    use super::*;

    pub fn east() -> Region {
        "us-east-1".parse().unwrap()
    }

    pub fn west() -> Region {
        "us-west-2".parse().unwrap()
    }

    pub fn flag(region: Region, state: State, second: i64) -> Flag {
        let (text, written) = (format!("{PREFIX} {state}\n"), Time::from_timestamp(second, 0).unwrap());
        Flag { region, object: Some(Object { etag: text.clone(), text, written }) }
    }

    /// Lets both Regions change their flags until neither owes anything. Returns each pair on the way.
    fn put_right(mut flags: [Flag; 2], routing: Routing<'_>) -> Vec<[Flag; 2]> {
        let mut all = vec![flags.clone()];
        for turn in 0..8 {
            let (own, other) = (&flags[turn % 2], &flags[1 - turn % 2]);
            if let Some(to) = owed(own, other, routing, own.is_later_than(other)) {
                flags[turn % 2] = flag(own.region.clone(), to, 100 + turn as i64);
                all.push(flags.clone());
            }
        }
        all
    }

    #[test]
    fn flags_come_to_rest_on_the_latest_run() {
        // East's state, west's, whether east's is the later, whether east is the primary, and the states at rest.
        let cases = [
            (Clear, Clear, false, true, [Clear, Clear]),
            (Clear, Takeover, false, true, [StandDown, Takeover]),
            (Clear, Takeover, true, true, [StandDown, Takeover]),
            (Takeover, Takeover, true, true, [Clear, StandDown]),
            (Takeover, Takeover, false, true, [StandDown, Takeover]),
            (Takeover, Takeover, true, false, [Settled, StandDown]),
            (Settled, Takeover, true, false, [StandDown, Settled]),
            (Rejoin, Takeover, true, false, [Rejoin, Clear]),
            (Rejoin, Takeover, false, false, [StandDown, Settled]),
            (StandDown, Clear, false, true, [StandDown, Takeover]),
        ];
        for case @ (a, b, later, is_primary, expected) in cases {
            let flags = [flag(east(), a, if later { 2 } else { 0 }), flag(west(), b, 1)];
            let primary = is_primary.then(east);
            let rest = put_right(flags, Routing { primary: primary.as_ref(), keeps_own: false }).pop().unwrap();
            assert_eq!(rest.map(|flag| flag.state()), expected, "{case:?}");
        }
        let failed_back = [flag(east(), Takeover, 2), flag(west(), Takeover, 1)];
        let rest = put_right(failed_back, Routing { primary: Some(&east()), keeps_own: true }).pop().unwrap();
        assert_eq!(rest.map(|flag| flag.state()), [Clear, Clear], "the user's checks need both Regions in");
    }

    #[test]
    fn only_flags_at_odds_move_traffic_and_at_rest_either_may_be_lost() {
        let states = [Clear, Takeover, Settled, StandDown, Rejoin];
        let primaries = [None, Some(east()), Some(west())];
        for case @ (a, b, second, primary, keeps_own) in iproduct!(states, states, 0..3, &primaries, [false, true]) {
            let served = |[a, b]: &[Flag; 2]| served_by([a, b], primary.as_ref());
            let all = put_right(
                [flag(east(), a, second), flag(west(), b, 1)],
                Routing { primary: primary.as_ref(), keeps_own },
            );
            let rest = all.last().unwrap();
            let at_odds = matches!(
                (a, b),
                (Takeover, Takeover) | (Settled, Settled) | (Takeover | Settled, Rejoin) | (Rejoin, Takeover | Settled)
            );
            assert!(all.len() <= 3 + usize::from(keeps_own), "{case:?}");
            assert!(all[usize::from(at_odds)..].iter().all(|flags| served(flags) == served(rest)), "{case:?}");
            // No run and no scheduled job leaves both standing down.
            for lost in (0..2).filter(|_| (a, b) != (StandDown, StandDown)) {
                let mut flags = rest.clone();
                flags[lost].object = None;
                assert_eq!(served(&flags), served(rest), "{case:?}");
            }
        }
    }

    #[test]
    #[rustfmt::skip]
    fn the_schedule_yields_to_the_later_flag_unless_that_was_given_up_or_leads_away_from_the_writer() {
        let (e, w) = (Some(east()), Some(west()));
        // West's schedule, with east as the primary. West's flag was set at second 5.
        for (case, own, (other, second), writer, given_up, expected) in [
            ("at rest",                         Takeover,  (StandDown, 6), &None, &None, None),
            ("east has returned",               Takeover,  (Clear, 0),     &w,    &None, Some((east(), StandDown))),
            ("east's takeover is stale",        Takeover,  (Takeover, 0),  &w,    &None, Some((east(), StandDown))),
            ("east's takeover is later",        Takeover,  (Takeover, 9),  &e,    &None, Some((west(), StandDown))),
            ("later, but the writer is west",   Takeover,  (Takeover, 9),  &w,    &None, None),
            ("stale, but the writer is east",   Takeover,  (Takeover, 0),  &e,    &None, None),
            ("ours is later, but given up",     Takeover,  (Takeover, 0),  &None, &w,    Some((west(), StandDown))),
            ("theirs is later, but given up",   Takeover,  (Takeover, 9),  &None, &e,    Some((east(), StandDown))),
            ("given up, with the writer",       Takeover,  (Takeover, 0),  &w,    &w,    None),
            ("only east's flag holds it",       Clear,     (StandDown, 0), &w,    &None, Some((west(), Takeover))),
            ("east's `clear` is east's to set", StandDown, (Takeover, 9),  &e,    &None, None),
        ] {
            let (own, other) = (flag(west(), own, 5), flag(east(), other, second));
            let setting = Setting { routing: Routing { primary: e.as_ref(), keeps_own: false }, writer: writer.as_ref(), given_up: given_up.as_ref() };
            let change = next_change(&own, &other, setting).map(|(flag, to)| (flag.region.clone(), to));
            assert_eq!(change, expected, "{case}");
        }
    }

    #[test]
    fn no_change_of_the_schedule_takes_the_traffic_from_the_writer() {
        let states = [Clear, Takeover, Settled, StandDown, Rejoin];
        let regions = [None, Some(east()), Some(west())];
        for case @ (a, b, second, primary, given_up, writer, keeps_own) in
            iproduct!(states, states, 0..3, &regions, &regions, &[east(), west()], [false, true])
        {
            let (own, other) = (flag(west(), a, 1), flag(east(), b, second));
            let setting = Setting {
                routing: Routing { primary: primary.as_ref(), keeps_own },
                writer: Some(writer),
                given_up: given_up.as_ref(),
            };
            let Some((changed, to)) = next_change(&own, &other, setting) else { continue };
            let kept = if changed == &own { &other } else { &own };
            let is_served = |flags: [&Flag; 2]| served_by(flags, primary.as_ref()).contains(writer);
            assert!(!is_served([&own, &other]) || is_served([&changed.set_to(to), kept]), "{case:?}");
        }
    }

    #[test]
    fn setting_a_flag_again_changes_its_text() {
        let mut flag = flag(east(), Takeover, 0);
        for _ in 0..40 {
            let text = flag.next_text(Takeover);
            assert_eq!(text.trim(), "flag: takeover");
            assert_ne!(std::mem::replace(&mut flag.object.as_mut().unwrap().text, text.clone()), text);
        }
    }
}
