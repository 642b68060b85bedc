//! A report as one page that loads nothing and runs nothing. The template escapes every value.

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use switchyard_shared::{
    clock,
    ids::{Span, stamp},
    run::{Run, RunStep},
};

use super::{
    Report, TAKEN_OVER, capacity,
    chart::chart,
    ending_word, gist,
    incident::{Incident, RanPlan},
    mark_in,
    period::{Period, Tally},
    reason,
    recovery::{Recovery, minute, title},
    run_mark, step_mark, writes,
};
use crate::process::output::Mark;

pub fn recovery(recovery: &Recovery) -> String {
    let body = html! {
        h1 { (recovery.title()) }
        p.note { (minute(recovery.summary.from)) }
        (answer(recovery))
        @if !recovery.timeline.is_empty() { h2 { "Timeline" } (timeline(recovery)) }
        section.unfolds {
            h2 { "Detail" }
            (runs(&recovery.incident))
            (versions(recovery.incident.versions()))
        }
    };
    page(&recovery.title(), &body)
}

pub fn period(period: &Period) -> String {
    let body = html! {
        h1 { (period.title()) }
        p.note { (period.dates()) }
        @for gap in period.gaps() { p.cause { strong { "Incomplete. " } (gap) } }
        p.headline { (period.headline()) }
        (recoveries("Failovers", &period.failovers))
        @if !period.plans.is_empty() {
            h2 { (Tally::TITLE) }
            p.note { (Tally::NOTE) }
            div.wide { table.tally {
                thead { tr { @for heading in Tally::HEADINGS { th { (heading) } } } }
                @for tally in &period.plans { tr { @for cell in tally.cells() { td { (cell) } } } }
            } }
        }
        (recoveries("Drills", &period.drills))
        @if !period.failovers.is_empty() || !period.drills.is_empty() {
            section.appendix { h2 { "The plans that ran" } (versions(period.versions())) }
        }
    };
    page(&period.title(), &body)
}

fn recoveries(heading: &str, recoveries: &[Recovery]) -> Markup {
    html! {
        @if !recoveries.is_empty() { h2 { (heading) ", latest first" } }
        @for recovery in recoveries {
            article {
                div.together {
                    h3 { (recovery.title()) }
                    p.note { (minute(recovery.summary.from)) ", run " (recovery.incident.last.key.id) }
                    (answer(recovery))
                }
                details.unfolds[recovery.incident.last.input.action.is_failover()] {
                    summary { "Timeline" }
                    (timeline(recovery))
                }
                details { summary { "Detail" } (runs(&recovery.incident)) }
            }
        }
    }
}

fn page(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Switchyard: " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                p.note { "Switchyard report, made " (minute(clock::now())) }
                (body)
            }
        }
    };
    page.into_string()
}

fn answer(recovery: &Recovery) -> Markup {
    let summary = &recovery.summary;
    html! {
        p.headline.marked.(summary.mark.word().to_lowercase()) { (badge(summary.mark)) " " (summary.headline) }
        dl {
            @for fact in &summary.facts {
                dt.warning[fact.is_warning] { (fact.label) }
                dd.warning[fact.is_warning] {
                    @for line in &fact.lines { div { (line) } }
                    @if let Some(command) = &fact.command { code { (command) } }
                }
            }
        }
    }
}

fn timeline(recovery: &Recovery) -> Markup {
    html! {
        @for (day, events) in &recovery.timeline.iter().chunk_by(|event| event.at.date_naive()) {
            p.note.day { (day.to_string()) ", in UTC" }
            ol.timeline {
                @for event in events {
                    li.milestone[event.is_milestone] {
                        time datetime=(stamp(event.at)) { (event.at.format("%T").to_string()) }
                        span.offset { (event.offset(recovery.summary.from)) }
                        span.state { @if let Some(mark) = event.mark { (badge(mark)) } }
                        span.what { (event.text) }
                    }
                }
            }
        }
    }
}

fn runs(incident: &Incident) -> Markup {
    html! {
        @for plan in incident.family() {
            @for (index, (report, run)) in plan.runs().enumerate() {
                @let was_taken_over = plan.was_taken_over(run);
                details {
                    summary {
                        @if !was_taken_over { (badge(run_mark(run))) " " }
                        "Run " (index + 1) " of " (plan.earlier.len() + 1) ": " (title(run)) " "
                        @if was_taken_over { (TAKEN_OVER) } @else { (ending_word(run)) }
                    }
                    @if let Some(remarks) = report.remarks() { p { (remarks) } }
                    @if let Some(cause) = report.cause.as_ref().filter(|_| !was_taken_over) { p.cause { (cause) } }
                    (one_run(report, run))
                }
            }
        }
    }
}

fn versions(versions: Vec<(&str, &RanPlan)>) -> Markup {
    html! {
        @for (name, plan) in versions {
            details {
                summary { "Plan " (name) ", version " (plan.hash) }
                pre { (plan.text.as_deref().unwrap_or(RanPlan::MISSING)) }
            }
        }
    }
}

fn one_run(report: &Report, run: &Run) -> Markup {
    html! {
        dl { @for (label, fact) in report.facts() { dt { (label) } dd { (fact) } } }
        div.together { (chart(run)) }
        @for step in &run.steps { (section(run, step)) }
        h4 { @if run.key.dry { "Writes that it would make" } @else { "Writes" } }
        (write_table(run))
    }
}

fn badge(mark: Mark) -> Markup {
    html! { span.badge.(mark.word().to_lowercase()) { (mark.word()) } }
}

fn section(run: &Run, step: &RunStep) -> Markup {
    let number = |number: Option<u32>| html! { td.number { @if let Some(number) = number { (number) } } };
    let sized = step.rows.iter().any(|row| row.goal.is_some());
    let raised = step.rows.iter().any(|row| row.before.is_some());
    html! {
        h4 {
            (badge(step_mark(step))) " " (step.name)
            @if let Some((began, ended)) = step.began.zip(step.ended) {
                span.note { " " (stamp(began)) ", " (Span::between(began, ended)) }
            }
        }
        @if let Some(description) = &step.description { p.note { (description) } }
        p { (gist(run, step)) }
        @if !step.rows.is_empty() {
            div.wide { table {
                tr {
                    th {} th { "Resource" }
                    @if sized { th.number { "Target" } th.number { "Required" } th.number { "Healthy" } }
                    @if raised { th { "Min/desired/max" } }
                    th { "Result" }
                }
                @for row in &step.rows {
                    @let goal = row.goal.as_ref();
                    tr {
                        td { (badge(mark_in(step, row))) }
                        td { (row.name) }
                        @if sized {
                            (number(goal.map(|goal| goal.target)))
                            (number(goal.map(|goal| goal.required)))
                            (number(row.counts.and_then(|counts| counts.healthy)))
                        }
                        @if raised { td.tight { (capacity(row)) } }
                        td { (reason(row)) @if let Some(goal) = goal { div.note { "Target: " (goal.basis) } } }
                    }
                    tr.arn { td {} td.note colspan="6" { (row.arn) } }
                }
            } }
        }
    }
}

fn write_table(run: &Run) -> Markup {
    let writes = writes(run);
    html! {
        @if writes.is_empty() { p { "None." } } @else {
            div.wide { table {
                tr { th { "Time" } th { "Resource" } th { "Call" } th { "Before" } th { "After" } }
                @for (name, change) in writes {
                    tr {
                        td.tight { (stamp(change.at)) } td { (name) } td { (change.call) }
                        td { (change.before) } td { (change.after) }
                    }
                }
            } }
        }
    }
}
