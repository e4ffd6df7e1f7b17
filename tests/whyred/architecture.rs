//! Imports flow as the architecture page says.

use std::collections::BTreeSet;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::project;

/// The folders of a table in the architecture page, in its order: those directly in `parent`.
fn folders_in(parent: &str) -> Vec<String> {
    let row_start = format!("| `{parent}/");
    let page = std::fs::read_to_string(project("docs/architecture.md")).unwrap();
    let mut folders = Vec::new();
    for row in page
        .lines()
        .filter_map(|line| line.strip_prefix(&row_start))
    {
        let name = row.split('`').next().unwrap();
        if !name.contains('/') {
            folders.push(name.to_owned());
        }
    }
    folders
}

/// Checks that the page lists every folder in `parent`, and that none names one listed after it. All may use `leaves`.
fn assert_imports_flow(parent: &str, leaves: &[&str]) {
    let listed = folders_in(parent);
    let mut present = Vec::new();
    for entry in std::fs::read_dir(project(parent)).unwrap().flatten() {
        if entry.path().is_dir() {
            present.push(entry.file_name().into_string().unwrap());
        }
    }
    assert_eq!(BTreeSet::from_iter(&listed), BTreeSet::from_iter(&present));

    let module = parent.replacen("src", "crate", 1).replace('/', "::");
    let pattern = Regex::new(&format!(r"\b{module}::(\{{|\w+)")).unwrap();
    for (position, folder) in listed.iter().enumerate() {
        let root = project(&format!("{parent}/{folder}"));
        for file in WalkDir::new(&root).into_iter().flatten() {
            let Ok(code) = std::fs::read_to_string(file.path()) else {
                continue;
            };
            let path = file.path().display();
            for import in pattern.captures_iter(&code) {
                let name = import[1].to_owned();
                let is_allowed = folder == "tests"
                    || listed[..=position].contains(&name)
                    || leaves.contains(&name.as_str());
                assert!(is_allowed, "{path} uses {}", &import[0]);
            }
            // A relative path out of the folder would get round the check above.
            let depth = file.depth() - usize::from(file.file_name() == "mod.rs");
            let way_out = "super::".repeat(depth + 1);
            let program = code.split("#[cfg(test)]").next().unwrap();
            assert!(!program.contains(&way_out), "{path} uses {way_out}");
        }
    }
}

#[test]
fn imports_flow_as_the_architecture_page_says() {
    assert_imports_flow("src", &["seeded"]);
    assert_imports_flow("src/diagnose", &[]);
    let leaves = [
        "actions", "colours", "keymap", "painted", "syntax", "theme", "waker",
    ];
    assert_imports_flow("src/tui", &leaves);
}
