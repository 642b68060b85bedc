//! Runs each built-in rehearsal, and each file under `tests/scenarios/`, as a test of its own:
//! `cargo test --test scenarios -- NAME`. Every scenario's calls are also put to the policies in `infra/`.
//!
//! Each has a twin on ministack, which is ignored unless asked for: `-- --ignored ministack/`.

mod permissions;
mod staging;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::LazyLock,
    thread,
};

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use permissions::Audit;
use switchyard_runner::{Audience, Platform, REHEARSALS, Rehearsal, Scenario};

const FOLDER: &str = "tests/scenarios";
/// On ministack, scenarios mostly wait.
const SCENARIOS_A_CORE: usize = 3;
/// CI plays these on ministack too. Between them, they enter every state and invoke every function.
const ON_BOTH: [&str; 15] = [
    "branches/a-run-with-a-failed-branch-ends-once-and-resumes",
    "check/a-sound-plan-passes",
    "check/dry-runs-of-a-failover-show-the-writes-of-the-real-one",
    "databases/a-switchover-is-sent-once-and-comes-back",
    "floor/a-preparation-is-extended-and-then-released",
    "runs/a-drill-puts-back-what-it-raised",
    "runs/a-stopped-run-resumes-without-repeating-its-hook",
    "runs/an-alarms-step-waits-until-its-alarms-are-ok",
    "runs/an-execution-that-fails-is-not-called-stopped",
    "runs/one-alarm-episode-starts-one-run",
    "runs/only-an-answer-to-the-waiting-approval-counts",
    "runs/other-accounts-are-reached-through-their-roles",
    "scaling/a-failover-works-in-china",
    "traffic/a-failover-pair-moves-both-ways-from-a-dead-region",
    "zones/traffic-leaves-a-zone-only-once-the-others-are-healthy",
];

static AUDIT: LazyLock<Audit> = LazyLock::new(|| Audit::new().expect("the policies can be read"));

fn main() -> Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    if arguments.ignored {
        arguments.test_threads.get_or_insert(SCENARIOS_A_CORE * thread::available_parallelism()?.get());
    }
    let mut scenarios = Vec::new();
    for name in REHEARSALS {
        scenarios.push((format!("built-in/{name}"), Scenario::built_in(name)?));
    }
    for file in files_under(Path::new(FOLDER))? {
        let name = file.strip_prefix(FOLDER)?.with_extension("").display().to_string();
        scenarios.push((name, Scenario::load(&file, None, |file| Ok(fs::read(file)?))?));
    }
    for wanted in ON_BOTH {
        ensure!(scenarios.iter().any(|(name, _)| name == wanted), "ON_BOTH names {wanted}, which is no scenario");
    }

    let mut trials = Vec::new();
    for (name, scenario) in scenarios {
        let twin = format!("ministack/{}{name}", if ON_BOTH.contains(&name.as_str()) { "ci/" } else { "" });
        trials.push(playing(twin, staging::ministack(), scenario.clone()).with_ignored_flag(true));
        let platform = if scenario.needs_python() { staging::ministack() } else { staging::IN_PROCESS };
        trials.push(playing(name, platform, scenario));
    }
    for (name, check) in permissions::TRIALS {
        trials.push(trial(format!("permissions/{name}"), move || check(&Audit::new()?)));
    }
    trials.push(trial("no-unit-test-is-switched-off".into(), no_unit_test_is_switched_off));
    let played = libtest_mimic::run(&arguments, trials);

    // After the rest, and only if none was left out.
    let is_partial = played.num_filtered_out > 0 || arguments.ignored;
    let last = trial("permissions/every-permission-is-used".into(), || AUDIT.all_is_used());
    let audited = libtest_mimic::run(
        &Arguments { filter: None, ignored: false, ..arguments },
        vec![last.with_ignored_flag(is_partial)],
    );
    Ok(if played.has_failed() { played } else { audited }.exit_code())
}

/// Most functions have `test = false`, which saves a slow link each. A unit test there would never run.
fn no_unit_test_is_switched_off() -> Result<()> {
    for function in fs::read_dir("functions")? {
        let folder = function?.path();
        let manifest = fs::read_to_string(folder.join("Cargo.toml"))?;
        let is_off = |section: &str| section.starts_with("lib]") && section.lines().any(|line| line == "test = false");
        let library_is_off = manifest.split("\n[").any(is_off);
        for file in files_under(&folder.join("src"))?.into_iter().filter(|it| library_is_off || it.ends_with("main.rs"))
        {
            let source = fs::read_to_string(&file)?;
            let has_test = ["#[test]", "::test", "#[cfg(test)]"].iter().any(|mark| source.contains(mark));
            ensure!(!has_test, "{} has a test that `test = false` in its Cargo.toml switches off", file.display());
        }
    }
    Ok(())
}

/// A name that starts with `_` is a plan or fleet that scenarios share.
fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(['_', '.']) {
            continue;
        }
        files.extend(if entry.path().is_dir() { files_under(&entry.path())? } else { vec![entry.path()] });
    }
    files.sort();
    Ok(files)
}

fn trial(name: String, test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || test().map_err(|error| format!("{error:#}").into()))
}

fn playing(name: String, platform: Platform, scenario: Scenario) -> Trial {
    let play = async move |platform: &Platform| {
        let mut rehearsal = Rehearsal::start(platform, &scenario, Audience::Absent).await?;
        let played = rehearsal.play_through().await;
        played.and(AUDIT.review(rehearsal.world()).await)
    };
    trial(name, move || platform.run(staging::seed(), async || play(&platform).await))
}
