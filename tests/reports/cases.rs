//! A snapshot for each file of `cases/`, which has commands after `$ primed`, and then files after `--- NAME`.

use std::collections::BTreeMap;

use crate::project::{Project, files_in, read, steady};

fn transcript(case: &str) -> String {
    let project = Project::new();
    let mut parts = case.split("\n--- ");
    let commands = parts.next().unwrap_or_default();
    for (name, text) in parts.filter_map(|file| file.split_once('\n')) {
        project.write(name, &format!("{}\n", text.trim_end()));
    }
    let each = |line: &str| {
        let run = project.run(line.strip_prefix("$ primed ").expect("a command"));
        format!("{line}\n{}exit code {}\n\n", steady(&run.text), run.code)
    };
    commands.lines().map(each).collect()
}

/// Compares each case of a group with its snapshot, and gives what it printed by its name.
fn snapshots(group: &str) -> BTreeMap<String, String> {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(format!("snapshots/{group}"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let mut printed = BTreeMap::new();
    for path in files_in(&format!("tests/reports/cases/{group}")) {
        let (name, text) = (path.file_stem().expect("a name").to_string_lossy(), transcript(&read(&path)));
        settings.bind(|| insta::assert_snapshot!(&*name, text));
        printed.insert(name.into_owned(), text);
    }
    printed
}

#[test]
fn each_code_has_a_case_that_shows_it() {
    let printed = snapshots("codes");
    for code in primed_engine::codes::ALL.iter().chain(primed::codes::ALL) {
        let heading = format!("[{}]: ", code.0);
        assert!(printed.get(code.0).is_some_and(|text| text.contains(&heading)), "no case shows `{}`", code.0);
    }
}

#[test]
fn no_mistake_passes() {
    for (name, text) in snapshots("mistakes") {
        assert!(text.contains("error[") && !text.contains("exit code 0"), "{name} gave:\n{text}");
    }
}

#[test]
fn commands_print_what_they_found() {
    snapshots("commands");
}
