//! Readies text for a person to copy commands from: no command is broken, and each has that person's profile.

use console::{measure_text_width, strip_ansi_codes};
use itertools::Itertools;

const MARKS: [&str; 6] = ["FAIL  ", "warn  ", "wait  ", "ok    ", "skip  ", "todo  "];

pub fn wrapped(text: &str, width: usize) -> String {
    text.split('\n').map(|line| wrapped_line(line, width)).join("\n")
}

/// Adds `--profile` to each of our commands that names a Region and no profile. `profile` is quoted already.
pub fn with_profile(text: &str, profile: &str) -> String {
    let completed = |piece: &str| {
        let is_ours = piece.trim_start_matches([' ', '`']).starts_with("switchyard ") && !piece.contains(" --profile ");
        match piece.rsplit_once(" --region ").filter(|_| is_ours) {
            Some((before, after)) => format!("{before} --profile {profile} --region {after}"),
            None => piece.into(),
        }
    };
    text.split('\n').map(|line| pieces(line).into_iter().map(completed).join("")).join("\n")
}

fn wrapped_line(line: &str, width: usize) -> String {
    let plain = strip_ansi_codes(line);
    let words = plain.trim_start_matches(' ');
    let hang = if MARKS.iter().any(|mark| words.starts_with(mark)) { MARKS[0].len() } else { 2 };
    let margin = " ".repeat(plain.len() - words.len() + hang);

    let (mut done, mut current) = (String::new(), String::new());
    for piece in pieces(line) {
        let is_too_long = measure_text_width(&current) + measure_text_width(piece) > width;
        if is_too_long && measure_text_width(&current) > margin.len() {
            done += &current;
            done.push('\n');
            current = format!("{margin}{}", piece.trim_start_matches(' '));
        } else {
            current += piece;
        }
    }
    done + &current
}

/// Each word or command, with the spaces before it.
fn pieces(line: &str) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), line);
    while !rest.is_empty() {
        let word = rest.trim_start_matches(' ');
        let ends_the_line = word.starts_with("switchyard ") && line[..line.len() - rest.len()].ends_with(':');
        let unbroken = if ends_the_line {
            word.len()
        } else if word.starts_with("`switchyard ") || word.starts_with("`aws ") {
            closing_backtick(&word[1..]).map_or(0, |end| end + 1)
        } else {
            0
        };
        let length = word[unbroken..].find(' ').map_or(word.len(), |end| unbroken + end);
        let (piece, after) = rest.split_at(rest.len() - word.len() + length);
        pieces.push(piece);
        rest = after;
    }
    pieces
}

/// One that the shell's quotes cover, as in a comment, belongs to the command.
fn closing_backtick(command: &str) -> Option<usize> {
    let (mut quote, mut letters) = (None, command.char_indices());
    while let Some((place, letter)) = letters.next() {
        match (quote, letter) {
            (None, '`') => return Some(place),
            (None, '\'' | '"') => quote = Some(letter),
            (None | Some('"'), '\\') => _ = letters.next(),
            (Some(open), _) if letter == open => quote = None,
            _ => {}
        }
    }
    command.find('`')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_at_words_and_never_in_a_command() {
        for (line, expected) in [
            ("short  line", "short  line"),
            ("it moved to us-west-2 just now", "it moved to\n  us-west-2 just now"),
            ("  warn  web  has too few tasks", "  warn  web  has too\n        few tasks"),
            ("To go on: switchyard resume shop --yes", "To go on:\n  switchyard resume shop --yes"),
            ("run `switchyard resume shop --yes`. Now", "run\n  `switchyard resume shop --yes`.\n  Now"),
            ("run `switchyard x --comment 'a `b` c'` now", "run\n  `switchyard x --comment 'a `b` c'`\n  now"),
            ("run `switchyard x \"it's \\\" \"'`b` c'` now", "run\n  `switchyard x \"it's \\\" \"'`b` c'`\n  now"),
            ("an open `switchyard quote é é", "an open `switchyard\n  quote é é"),
            ("a-word-that-is-longer-than-the-line\n\nx", "a-word-that-is-longer-than-the-line\n\nx"),
        ] {
            assert_eq!(wrapped(line, 20), expected);
        }
    }

    #[test]
    fn only_our_commands_get_the_profile_and_only_once() {
        for (line, expected) in [
            ("Stop: switchyard cancel a --region r", "Stop: switchyard cancel a --profile p --region r"),
            ("run `switchyard status --region r`.", "run `switchyard status --profile p --region r`."),
            (
                "Go: switchyard a --comment 'b --region c' --region r",
                "Go: switchyard a --comment 'b --region c' --profile p --region r",
            ),
            ("run `switchyard a --region r --profile q`", "run `switchyard a --region r --profile q`"),
            (
                "add --region to switchyard or `aws s3 ls --region r`",
                "add --region to switchyard or `aws s3 ls --region r`",
            ),
        ] {
            assert_eq!(with_profile(line, "p"), expected);
        }
    }
}
