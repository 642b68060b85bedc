//! A run while it goes, on standard error: live bars on a terminal, and elsewhere a line for each change.

use std::collections::BTreeMap;

use console::{Alignment, Term, pad_str, style, truncate_str};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use itertools::Itertools;
use switchyard_runner::Stream;
use switchyard_shared::{
    clock,
    error::first,
    ids::{Arn, Span},
    input::Action,
    rules::next,
    run::{ResourceStatus, Run, RunStep, State},
};

use crate::{
    process::{
        host,
        output::{clean, fitted, remark},
    },
    views::report::{reason, row_mark, step_mark},
};

/// Plain lines for one poll at a large fleet.
const MOST_LINES: usize = 10;
/// Steps side by side that get a line of their own on a terminal.
const MOST_HEADINGS: usize = 5;

pub struct Progress {
    /// Hidden off a terminal.
    screen: MultiProgress,
    heading: ProgressBar,
    bars: Vec<ProgressBar>,
    footer: ProgressBar,
    /// The last line printed about each thing, so that none is printed twice running.
    said: BTreeMap<About, String>,
}

/// Steps go by their place in the run, since a plan's step may have the name of a built-in one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum About {
    Warning,
    Approval(String),
    /// By its command.
    WayOn(String),
    Step(usize),
    Resource(usize, Arn),
    /// A step of another plan's run, by that run's name.
    ChildStep(String, usize),
}

impl Progress {
    pub fn new() -> Self {
        let target = if host::is_captured() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let screen = MultiProgress::with_draw_target(target);
        let [heading, footer] = [(); 2].map(|()| screen.add(ProgressBar::no_length().with_style(template("{msg}"))));
        Self { screen, heading, bars: Vec::new(), footer, said: BTreeMap::new() }
    }

    pub fn warn(&mut self, warning: &str) {
        self.print(None, About::Warning, clean(warning));
    }

    /// Bars show each change of a count, and lines only what the steps say.
    pub fn has_bars(&self) -> bool {
        !self.screen.is_hidden()
    }

    /// `children` are the runs that its `plan` steps follow, at any depth.
    pub fn show(&mut self, run: &Run, children: &[Run]) {
        let active = run.active().into_iter().filter(|(_, step)| step.began.is_some()).collect_vec();
        if active.is_empty() {
            return;
        }
        let elapsed = Some(Span::between(run.key.started, clock::now()));
        let ended = run.steps.iter().enumerate().filter(|(_, step)| step.ended.is_some());
        let ended =
            ended.map(|(index, it)| (index, format!("{}  {}", step_mark(it).styled().for_stderr(), headline(it))));
        let ended = ended.collect_vec();
        // On a terminal these go with the bars, as the end of the run gives each step again.
        if self.screen.is_hidden() {
            children.iter().for_each(|child| self.print_child(elapsed, child, children));
            ended.iter().for_each(|(index, line)| self.print(elapsed, About::Step(*index), line.clone()));
        }
        for way in next::while_held_back(run, clock::now()) {
            let line = format!("{} (in another shell, or after Ctrl-C): {}", way.purpose, way.command);
            self.print(elapsed, About::WayOn(way.command), clean(line));
        }
        for (step, id) in run.waiting_approvals() {
            let line = format!("To approve step {}: {}", step.name, run.answering_command(Action::Approve, &id));
            self.print(elapsed, About::Approval(id), line);
        }
        for command in run.followed_approvals() {
            self.print(elapsed, About::Approval(command.clone()), format!("To approve: {command}"));
        }
        if !self.screen.is_hidden() {
            let width = Term::stderr().size().1.into();
            let heading = |(_, step): &(usize, &RunStep)| {
                let left = style(format!("{} left", step.time_left(clock::now()))).dim().for_stderr();
                truncate_str(&format!("{left} {}", headline(step)), width, "…").into_owned()
            };
            let ended = ended.iter().tail(MOST_HEADINGS).map(|(_, line)| truncate_str(line, width, "…").into_owned());
            let headings = ended.chain(first(MOST_HEADINGS, &active.iter().map(heading).collect_vec())).collect_vec();
            self.heading.set_message(headings.join("\n"));
            let theirs = children.iter().filter(|child| child.outcome.is_none()).flat_map(Run::active);
            let begun = active.iter().copied().chain(theirs.filter(|(_, step)| step.began.is_some()));
            let rows = begun.flat_map(|(_, step)| &step.rows).sorted_by_key(|row| row.rank()).collect_vec();
            return self.draw(&rows, headings.len());
        }
        for (index, step) in active.into_iter().filter(|(_, step)| !is_told_by_child(step, children)) {
            let mark = step_mark(step).styled().for_stderr();
            self.print(elapsed, About::Step(index), format!("{mark}  {}", headline(step)));
            for row in step.rows.iter().sorted_by_key(|row| row.rank()).take(MOST_LINES) {
                let line = format!("{}    {}: {}", row_mark(row).styled().for_stderr(), row.name, reason(row));
                self.print(elapsed, About::Resource(index, row.arn.clone()), line);
            }
        }
    }

    /// Each plan tells its own steps, so one that several plans share is told once.
    fn print_child(&mut self, elapsed: Option<Span>, child: &Run, children: &[Run]) {
        for (index, step) in child.steps.iter().enumerate() {
            let about = About::ChildStep(child.key.id.clone(), index);
            let is_going = step.began.is_some() && step.ended.is_none() && child.outcome.is_none();
            let is_starting_a_plan = step.plan_call().is_some_and(|call| call.run.is_none());
            let is_news = is_going || (step.ended.is_some() && self.said.contains_key(&about));
            if is_news && !is_starting_a_plan && !is_told_by_child(step, children) {
                let line =
                    format!("{}  {}/{}", step_mark(step).styled().for_stderr(), child.input.plan, headline(step));
                self.print(elapsed, about, line);
            }
        }
    }

    /// `rows` come worst first, and those that do not fit on the screen are only counted.
    fn draw(&mut self, rows: &[&ResourceStatus], headings: usize) {
        let (height, width) = Term::stderr().size();
        let layout = Layout::new(rows, usize::from(height).saturating_sub(3 + headings), width.into());
        let shown = layout.reasons.len();
        self.bars.drain(shown.min(self.bars.len())..).for_each(|bar| bar.finish_and_clear());
        self.bars.resize_with(shown, || self.screen.insert_before(&self.footer, ProgressBar::no_length()));
        for ((bar, row), reason) in self.bars.iter().zip(rows).zip(layout.reasons) {
            let required = row.goal.as_ref().map_or(1, |goal| goal.required.max(1));
            let healthy = row.counts.and_then(|counts| counts.healthy).unwrap_or(0);
            let required = row.shortfall().map_or(required, |(_, target)| target);
            let (colour, done) = match row.state {
                State::Ready if row.is_short() => ("yellow", healthy),
                State::Ready => ("green", required),
                State::Failed => ("red", healthy),
                State::Pending | State::Skipped => ("yellow", healthy),
            };
            let name = clean(&row.name);
            let name = pad_str(&name, layout.name, Alignment::Left, Some("…"));
            bar.set_style(template(&format!("{{prefix}}  {{bar:{}.{colour}/dim}}  {{msg}}", layout.bar)));
            bar.set_prefix(format!("{}  {name}", row_mark(row).styled().for_stderr()));
            bar.set_length(required.into());
            bar.set_position(done.into());
            bar.set_message(reason);
        }
        self.footer.set_message(left_out(&rows[shown..]));
        // Drawing is rate-limited, which could leave half of the old frame on the screen.
        self.footer.force_draw();
    }

    fn print(&mut self, elapsed: Option<Span>, about: About, line: String) {
        if self.said.get(&about) != Some(&line) {
            let elapsed = elapsed.map(|elapsed| format!("{elapsed:>6}  ")).unwrap_or_default();
            let shown = fitted(Stream::Error, format_args!("{}{line}", style(elapsed).dim().for_stderr()));
            self.screen.suspend(|| remark(shown));
            self.said.insert(about, line);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bars.iter().chain([&self.heading, &self.footer]).for_each(ProgressBar::finish_and_clear);
    }
}

/// How rows share a screen. The reason is what an operator acts on, so names and bars give way to it, and the worst
/// rows' reasons run on over more lines.
struct Layout {
    name: usize,
    bar: usize,
    /// One for each row that fits.
    reasons: Vec<String>,
}

impl Layout {
    fn new(rows: &[&ResourceStatus], lines: usize, width: usize) -> Self {
        const UNDER_THE_NAME: &str = "      ";
        let name = rows.iter().take(lines).map(|row| row.name.len()).max().unwrap_or(0).min(width / 3).max(1);
        let bar = (width / 8).clamp(1, 16);
        let margin = " ".repeat(UNDER_THE_NAME.len() + name + 2 + bar + 2);
        let wrapping = textwrap::Options::new(width)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(&margin)
            .subsequent_indent(UNDER_THE_NAME);

        let unready = rows.iter().filter(|row| row.state < State::Ready).count();
        let (mut left, mut spare) = (lines, lines.saturating_sub(unready).max(lines / 3));
        let reasons = rows.iter().map_while(|row| {
            left = left.checked_sub(1)?;
            let reason = reason(row);
            let wrapped = textwrap::wrap(&reason, &wrapping);
            let more = wrapped.len() - 1;
            if row.state >= State::Ready || more > spare.min(left) {
                return Some(truncate_str(&reason, width.saturating_sub(margin.len()).max(1), "…").into());
            }
            (left, spare) = (left - more, spare - more);
            Some(wrapped.join("\n").trim_start_matches(' ').into())
        });
        Self { name, bar, reasons: reasons.collect() }
    }
}

fn left_out(rows: &[&ResourceStatus]) -> String {
    let unready = rows.iter().filter(|row| row.state < State::Ready).count();
    match (rows.len(), unready) {
        (0, _) => String::new(),
        (all, 0) => format!("and {all} more"),
        (all, _) => format!("and {all} more, {unready} of them not ready"),
    }
}

fn is_told_by_child(step: &RunStep, children: &[Run]) -> bool {
    step.plan_call().is_some_and(|call| children.iter().any(|child| call.run.as_ref() == Some(&child.key)))
}

/// After its verdict, the note of a `plan` step that has passed only repeats that plan's steps.
fn headline(step: &RunStep) -> String {
    let headline = clean(step.headline());
    match headline.split_once(". ") {
        Some((verdict, _)) if step.plan_call().is_some() && step.state() == State::Ready => verdict.into(),
        _ => headline,
    }
}

fn template(text: &str) -> ProgressStyle {
    ProgressStyle::with_template(text).expect("our own template is valid").progress_chars("━╸─")
}

#[cfg(test)]
mod tests {
    use switchyard_shared::plan::Settings;

    use super::*;

    #[test]
    fn the_worst_reason_is_whole_and_the_rest_fits_the_screen() {
        let reason = "17 of 24 running; ECS: (service checkout) was unable to place a task because of its memory";
        let arn = "arn:aws:ecs:us-west-2:111122223333:service/shop/checkout".parse().unwrap();
        let mut row = ResourceStatus::of(&"n".repeat(64), &arn, Settings::default());
        row.set(State::Pending, reason);
        for (count, lines, width) in [(1, 20, 80), (60, 26, 110), (60, 6, 60)] {
            let rows = vec![&row; count];
            let Layout { name, bar, reasons } = Layout::new(&rows, lines, width);
            assert_eq!(clean(&reasons[0]), reason);
            let frame = reasons.iter().map(|reason| format!("wait  {:name$}  {:bar$}  {reason}", "", "")).join("\n");
            assert!(frame.lines().count() <= lines && frame.lines().all(|line| line.chars().count() <= width));
        }
        assert!(Layout::new(&[&row], 0, 1).reasons.is_empty());
        assert_eq!(left_out(&[&row, &row]), "and 2 more, 2 of them not ready");
    }
}
