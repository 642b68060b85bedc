//! A database step's offer to go on and lose data. It is a sentence of the step's cause, because it must pass through
//! forecasts, and from a plan's run to the runs that follow it. Views read it back here, to list it as a command.

use std::ops::Range;

use crate::input::{Action, Input, Mode};

/// `, run ` and the offer follow.
pub const TO_LOSE_DATA: &str = "To go on and lose what has not been replicated";

struct Sentence<'a> {
    place: Range<usize>,
    command: &'a str,
}

/// The `resume` of `plan` that gives all the consent that `text` asks for.
pub fn asked_for(text: &str, plan: &str) -> Option<Input> {
    let sentence = first_in(text)?;
    let earlier = asked_for(&text[sentence.place.end..], plan).unwrap_or(Input::new(plan, Action::Resume));
    let has = |flag| sentence.command.split(' ').any(|word| word == flag);
    Some(Input {
        mode: has("--ungraceful").then_some(Mode::Ungraceful).or(earlier.mode),
        accept_lag: has("--accept-lag") || earlier.accept_lag,
        ..earlier
    })
}

pub fn without_offers(text: &str) -> String {
    match first_in(text) {
        Some(Sentence { place, .. }) => text[..place.start].to_owned() + &without_offers(&text[place.end..]),
        None => text.into(),
    }
}

/// With the full stop before it. One that was cut short is none.
fn first_in(text: &str) -> Option<Sentence<'_>> {
    let (before, rest) = text.split_once(&format!(". {TO_LOSE_DATA}, run `switchyard resume "))?;
    let (command, rest) = rest.split_once('`')?;
    let rest = if rest.starts_with(", or start an execution") { rest.split_once('}')?.1 } else { rest };
    Some(Sentence { place: before.len()..text.len() - rest.len(), command })
}
