//! `report`: many logs, summed up.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::PathBuf,
};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde::Serialize;
use turnstate_core::{
    outcome::{Cost, Status},
    reason::{Category, catalogue::NOT_STREAM_JSON},
};
use walkdir::WalkDir;

use crate::{
    args::Limits,
    exit,
    read::read_log,
    terminal::{one_line, plain},
    timeline::{colour_of, counted},
};

const BAR_WIDTH: usize = 24;
const FILES_SHOWN: usize = 3;

/// Runs that ended the same way. The order of the fields is the order of the report.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Ending {
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<Category>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
}

#[derive(Serialize)]
struct Group {
    #[serde(flatten)]
    ending: Ending,
    runs: usize,
    cost: Cost,
    files: Vec<String>,
}

#[derive(Serialize)]
struct Skipped {
    file: String,
    why: String,
}

#[derive(Serialize)]
struct Report {
    runs: usize,
    cost: Cost,
    groups: Vec<Group>,
    skipped: Vec<Skipped>,
}

pub fn report(paths: &[PathBuf], as_json: bool, limits: &Limits) -> io::Result<u8> {
    let report = summarise(&find_files(paths)?, limits);
    let text = if as_json { plain(&serde_json::to_string(&report)?) + "\n" } else { in_words(&report) };
    io::stdout().write_all(text.as_bytes())?;
    Ok(if report.runs == 0 { exit::USAGE } else { exit::SUCCEEDED })
}

fn find_files(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = BTreeMap::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).into_iter().filter_entry(is_visible)) {
        let entry = entry.map_err(|error| io::Error::other(error.to_string()))?;
        if entry.path().is_file() || (entry.depth() == 0 && !entry.path().is_dir()) {
            // A file that is named twice, or linked to, is still one run.
            files
                .entry(entry.path().canonicalize().unwrap_or_else(|_| entry.path().to_owned()))
                .or_insert(entry.into_path());
        }
    }
    Ok(files.into_values().collect())
}

fn summarise(files: &[PathBuf], limits: &Limits) -> Report {
    let bar = ProgressBar::new(files.len() as u64)
        .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} logs").expect("valid template"));
    let read = |path: &PathBuf| {
        let outcome = read_log(path, limits.settings()).map_err(|error| error.to_string());
        bar.inc(1);
        let outcome = outcome?;
        let reason = outcome.verdict.reason();
        if let Some(reason) = reason.filter(|reason| reason.code == NOT_STREAM_JSON.code) {
            return Err(reason.message.clone());
        }
        let (category, code) = reason.map(|reason| (reason.category, reason.code.clone())).unzip();
        Ok((Ending { status: outcome.verdict.status(), category, code }, outcome.cost))
    };
    let results: Vec<_> = files.par_iter().map(read).collect();
    bar.finish_and_clear();

    let mut by_ending: BTreeMap<Ending, Vec<(String, Cost)>> = BTreeMap::new();
    let mut skipped = Vec::new();
    for (path, result) in files.iter().zip(results) {
        let file = path.display().to_string();
        match result {
            Ok((ending, cost)) => by_ending.entry(ending).or_default().push((file, cost)),
            Err(why) => skipped.push(Skipped { file, why }),
        }
    }
    let group = |(ending, runs): (Ending, Vec<(String, Cost)>)| {
        let (files, costs): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        Group { ending, runs: files.len(), cost: costs.into_iter().sum(), files }
    };
    let groups: Vec<_> = by_ending.into_iter().map(group).collect();
    Report {
        runs: groups.iter().map(|group| group.runs).sum(),
        cost: groups.iter().map(|group| group.cost).sum(),
        groups,
        skipped,
    }
}

fn dollars(cost: Cost) -> String {
    format!("{}${:.4}", if cost.complete { "" } else { "at least " }, cost.usd)
}

fn in_words(report: &Report) -> String {
    let mut text = format!("{}, {}\n", style(counted(report.runs as u64, "run")).bold(), dollars(report.cost));
    let row = |label: String, groups: &[Group]| {
        let runs: usize = groups.iter().map(|group| group.runs).sum();
        let bar = format!("{:<BAR_WIDTH$}", "█".repeat((runs * BAR_WIDTH).div_ceil(report.runs)));
        let cost = dollars(groups.iter().map(|group| group.cost).sum());
        format!("{label:<40} {runs:>5} {} {cost}\n", colour_of(groups[0].ending.status).apply_to(bar))
    };
    for status in report.groups.chunk_by(|a, b| a.ending.status == b.ending.status) {
        text += "\n";
        text += &row(status[0].ending.status.as_str().to_owned(), status);
        for category in status.chunk_by(|a, b| a.ending.category == b.ending.category) {
            text.extend(category[0].ending.category.map(|name| row(format!("  {}", name.as_str()), category)));
            for group in category {
                text.extend(
                    group
                        .ending
                        .code
                        .as_ref()
                        .map(|code| row(format!("    {}", one_line(code)), std::slice::from_ref(group))),
                );
                text += &listed(group.files.iter().cloned());
            }
        }
    }
    if !report.skipped.is_empty() {
        text += &format!("\n{} skipped\n", counted(report.skipped.len() as u64, "file"));
        text += &listed(report.skipped.iter().map(|skipped| format!("{}: {}", skipped.file, skipped.why)));
    }
    text
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items
        .len()
        .checked_sub(FILES_SHOWN)
        .filter(|more| *more > 0)
        .map(|more| format!("and {more} more (--json lists all)"));
    items.take(FILES_SHOWN).chain(more).map(|item| format!("      {}\n", style(one_line(&item)).dim())).collect()
}
