//! The README and the tutorial print what they say they print.

use crate::project::{Project, Run, command, in_repository, read, steady};

/// The words after each opening fence, and the lines of its block.
fn blocks(document: &str) -> impl Iterator<Item = (&str, &str)> {
    document.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

fn patched(text: &str, diff: &str) -> String {
    let side = |other: char| -> String {
        diff.lines().filter(|line| !line.starts_with(other)).map(|line| format!("{}\n", &line[1..])).collect()
    };
    assert_eq!(text.matches(&side('+')).count(), 1, "this does not apply:\n{diff}");
    text.replace(&side('+'), &side('-'))
}

/// Writes each block that has a `title`, and runs each `console` block. Gives the number of commands.
fn follow(path: &str) -> usize {
    let (project, mut commands) = (Project::new(), 0);
    for (heading, body) in blocks(&read(&in_repository(path)).replace("\r\n", "\n")) {
        match heading.split_once(" title=") {
            Some(("diff", name)) => project.write(name, &patched(&project.read(name), body)),
            Some((_, name)) => project.write(name, body),
            None if heading == "console" => {
                for (line, shown) in body.split("$ primed ").filter_map(|part| part.split_once('\n')) {
                    let folder = if line.contains("corpus/") || line.contains("examples/") {
                        in_repository("")
                    } else {
                        project.path("")
                    };
                    let printed = Run::of(command(&folder, line), "").text;
                    assert_eq!(steady(printed.trim()), steady(shown.trim()), "{path}: primed {line}");
                    commands += 1;
                }
            }
            None => {}
        }
    }
    commands
}

#[test]
fn the_readme_is_true() {
    assert!(follow("README.md") >= 2);
    let readme = read(&in_repository("README.md"));
    let first = readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).expect("a command");
    Run::of(command(&in_repository(""), first), "").expect(0, "ok: ");
}

#[test]
fn the_tutorial_is_true() {
    assert!(follow("docs/tutorial.md") >= 6);
}

#[test]
fn the_worked_example_is_true() {
    assert!(follow("examples/box-office/README.md") >= 3);
}
