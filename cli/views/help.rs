//! What `--help` shows, beyond what clap derives.

use clap::Command;
use itertools::Itertools;

const JOBS: [(&str, &[&str]); 7] = [
    ("Recover", &["activate", "deactivate", "shift", "prepare", "approve", "decline", "resume", "cancel"]),
    ("Put capacity back", &["restore", "unshift"]),
    ("See what happens", &["status", "runs", "report"]),
    ("Write a plan", &["init", "import", "schema", "validate", "show"]),
    ("Test a plan", &["rehearse", "snapshot", "check", "drill", "sandbox"]),
    ("Set up", &["apply", "enable-zonal-shift", "enable-dns-switch", "disable-dns-switch", "remove"]),
    // It also takes any command that no job names.
    ("Other", &["completions"]),
];

/// The actions share their flags, but each shows only those that it takes, and says what `--ungraceful` does in it.
pub fn fitted_to_actions(mut command: Command) -> Command {
    const LOWER: &str = "Go on at the plan's minimumSuccessPercentage, if it sets one";
    let actions: [(&str, &[&str], Option<&str>); 5] = [
        ("prepare", &["accept_lag"], Some(LOWER)),
        ("drill", &["accept_lag"], Some(LOWER)),
        ("shift", &["accept_lag"], Some("Move traffic first, before the other zones have grown")),
        ("unshift", &["accept_lag", "accept"], Some("Return traffic without waiting for the zone's capacity")),
        ("restore", &["accept_lag", "accept", "ungraceful", "minimum_success_percentage"], None),
    ];
    for (name, hidden, ungraceful) in actions {
        command = command.mut_subcommand(name, |action| {
            action.mut_args(|flag| match ungraceful {
                _ if hidden.contains(&flag.get_id().as_str()) => flag.hide(true),
                Some(help) if flag.get_id() == "ungraceful" => flag.help(help),
                _ => flag,
            })
        });
    }
    command
}

/// The top-level help, with the commands grouped by job. clap can only list them as one.
pub fn grouped(command: Command) -> Command {
    let shown = command.get_subcommands().filter(|it| !it.is_hide_set()).collect_vec();
    let longest = shown.iter().map(|it| it.get_name().len()).max().unwrap_or(0);
    let width = usize::from(console::Term::stdout().size_checked().map_or(120, |(_, columns)| columns).clamp(60, 120));
    let line = |it: &&Command| {
        let (first, rest) = (format!("  {:longest$}  ", it.get_name()), " ".repeat(longest + 4));
        let options = textwrap::Options::new(width).initial_indent(&first).subsequent_indent(&rest);
        textwrap::fill(&it.get_about().iter().join(""), options)
    };
    let place = |it: &&Command| {
        let mut places = JOBS.iter().enumerate();
        let found =
            places.find_map(|(job, (_, names))| Some((job, names.iter().position(|name| *name == it.get_name())?)));
        found.unwrap_or((JOBS.len() - 1, usize::MAX))
    };
    let style = command.get_styles().get_header();
    let sorted = shown.into_iter().sorted_by_key(place).collect_vec();
    let jobs = sorted.chunk_by(|a, b| place(a).0 == place(b).0).map(|alike| {
        format!("{style}{}:{style:#}\n{}\n\n", JOBS[place(&alike[0]).0].0, alike.iter().map(line).join("\n"))
    });
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}{style}Options of every command:{style:#}\n{{options}}{{after-help}}",
        jobs.format("")
    );
    command.help_template(template)
}
