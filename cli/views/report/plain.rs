//! A report as text. It is wrapped at words, except for commands and a plan's own lines.

use console::style;
use itertools::Itertools;
use switchyard_runner::Stream;
use switchyard_shared::{ids::stamp, run::Run};
use textwrap::{Options, WordSplitter, core::display_width};

use super::{
    Report, TAKEN_OVER, capacity, ending_word, gist,
    incident::{Incident, RanPlan},
    mark_in,
    period::{Period, Tally},
    reason,
    recovery::{Recovery, minute, report_command, title},
    step_mark, writes,
};
use crate::process::{
    host,
    output::{Mark, clean, columns},
};

const USUAL_WIDTH: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Folded,
    /// With each run's people, resources and writes, and the text of the plans.
    All,
}

pub fn recovery(recovery: &Recovery, depth: Depth) -> String {
    let (mut page, last) = (Page::new(), &recovery.incident.last);
    page.answer(recovery);
    page.timeline(recovery);
    // A dry run has nothing but its detail.
    if depth == Depth::All || last.key.dry {
        page.detail(&recovery.incident);
        page.versions(recovery.incident.versions());
    } else {
        page.heading("For each run's resources and writes, and the plan's text:");
        page.lines.push(format!("{} --all", report_command(last)));
    }
    page.text()
}

pub fn period(period: &Period, depth: Depth) -> String {
    let mut page = Page::new();
    page.heading(&period.title());
    page.wrap("", &period.dates());
    for gap in period.gaps() {
        page.gap();
        page.wrap(&format!("{}  ", style("INCOMPLETE").red().bold()), &gap);
    }
    page.heading(&period.headline());
    page.recoveries("Failovers", &period.failovers, depth);
    if !period.plans.is_empty() {
        page.heading(&format!("== {} ==", Tally::TITLE));
        page.wrap("", Tally::NOTE);
        page.gap();
        page.lines.extend(columns(
            [Tally::HEADINGS.map(String::from)].into_iter().chain(period.plans.iter().map(Tally::cells)),
        ));
    }
    page.recoveries("Drills", &period.drills, depth);
    if depth == Depth::All {
        page.versions(period.versions());
    }
    page.text()
}

struct Page {
    width: usize,
    lines: Vec<String>,
}

impl Page {
    fn new() -> Self {
        Self { width: host::columns(Stream::Out).unwrap_or(USUAL_WIDTH).clamp(60, 120), lines: Vec::new() }
    }

    fn text(&self) -> String {
        self.lines.join("\n")
    }

    fn gap(&mut self) {
        if !self.lines.is_empty() {
            self.lines.push(String::new());
        }
    }

    /// `text` behind `lead`, and what does not fit under its own beginning. A name or an ARN is never cut.
    fn wrap(&mut self, lead: &str, text: &str) {
        let indent = " ".repeat(display_width(lead));
        let options = Options::new(self.width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        let text = clean(text);
        let lines = textwrap::wrap(&text, options.initial_indent(lead).subsequent_indent(&indent));
        self.lines.extend(lines.iter().map(|line| line.trim_end().to_owned()));
    }

    fn heading(&mut self, text: &str) {
        self.gap();
        let start = self.lines.len();
        self.wrap("", text);
        self.lines[start..].iter_mut().for_each(|line| *line = style(&*line).bold().to_string());
    }

    fn recoveries(&mut self, heading: &str, recoveries: &[Recovery], depth: Depth) {
        if !recoveries.is_empty() {
            self.heading(&format!("== {heading}, latest first =="));
        }
        for recovery in recoveries {
            self.answer(recovery);
            if depth == Depth::All {
                self.timeline(recovery);
                self.detail(&recovery.incident);
            } else {
                self.lines.push(format!("  {}", report_command(&recovery.incident.last)));
            }
        }
    }

    fn answer(&mut self, recovery: &Recovery) {
        let summary = &recovery.summary;
        self.heading(&format!("{}, {}", recovery.title(), minute(summary.from)));
        self.wrap(&format!("{}  ", summary.mark.styled()), &summary.headline);
        self.gap();
        let width = summary.facts.iter().map(|fact| fact.label.len()).max().unwrap_or(0) + 2;
        for fact in &summary.facts {
            for (index, line) in fact.lines.iter().enumerate() {
                let label = style(format!("{:width$}", if index == 0 { fact.label } else { "" }));
                self.wrap(&if fact.is_warning { label.yellow().bold() } else { label }.to_string(), line);
            }
            self.lines.extend(fact.command.iter().map(|command| format!("  {command}")));
        }
    }

    fn timeline(&mut self, recovery: &Recovery) {
        let from = recovery.summary.from;
        let width = recovery.timeline.iter().map(|event| event.offset(from).len()).max().unwrap_or(0);
        for (day, events) in &recovery.timeline.iter().chunk_by(|event| event.at.date_naive()) {
            self.heading(&format!("Timeline of {day}, in UTC"));
            for event in events {
                let mark = event.mark.map_or("    ".into(), |mark| mark.styled().to_string());
                self.wrap(&format!("{}  {:>width$}  {mark}  ", event.at.format("%T"), event.offset(from)), &event.text);
            }
        }
    }

    fn detail(&mut self, incident: &Incident) {
        for plan in incident.family() {
            let count = plan.earlier.len() + 1;
            for (index, (report, run)) in plan.runs().enumerate() {
                let (ending, cause) = match plan.was_taken_over(run) {
                    true => (TAKEN_OVER.into(), None),
                    false => (ending_word(run), report.cause.as_ref()),
                };
                self.heading(&format!("Run {} of {count}: {} {ending}", index + 1, title(run)));
                report.remarks().iter().chain(cause).for_each(|text| self.wrap("", text));
                self.run(report, run);
            }
        }
    }

    fn run(&mut self, report: &Report, run: &Run) {
        self.gap();
        for (label, fact) in report.facts() {
            self.wrap(&format!("{label:13}"), &fact);
        }
        self.gap();
        for step in &run.steps {
            self.marked("", step_mark(step), &format!("{}: {}", step.name, gist(run, step)));
            for row in step.notable_rows().sorted_by_key(|row| (row.state, !row.is_short())) {
                let goal = row.goal.iter().map(|goal| format!(" (target {}: {})", goal.target, goal.basis)).join("");
                let parts = [row.name.clone(), capacity(row), reason(row) + &goal];
                self.marked("  ", mark_in(step, row), &parts.iter().filter(|part| !part.is_empty()).join(": "));
            }
        }
        self.gap();
        let writes = writes(run);
        let verb = if run.key.dry { "would write" } else { "wrote" };
        self.lines.push(format!("It {verb}{}", if writes.is_empty() { " nothing." } else { ":" }));
        for (name, change) in writes {
            let lead = if run.key.dry { "  ".into() } else { format!("  {}  ", stamp(change.at)) };
            self.wrap(&lead, &format!("{name}: {}: {} -> {}", change.call, change.before, change.after));
        }
    }

    fn marked(&mut self, indent: &str, mark: Mark, text: &str) {
        self.wrap(&format!("{indent}{}  ", mark.styled()), text);
    }

    fn versions(&mut self, versions: Vec<(&str, &RanPlan)>) {
        for (name, RanPlan { hash, text }) in versions {
            self.heading(&format!("Plan {name}, version {hash}"));
            self.lines.push(textwrap::indent(text.as_deref().unwrap_or(RanPlan::MISSING).trim_end(), "  "));
        }
    }
}
