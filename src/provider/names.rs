//! What the names of jobs and steps say, whichever CI wrote them.

use super::azure::names as azure;
pub use super::commit::is_commit;
use super::github::names as github;
pub use super::github::names::is_placeholder_step;
use super::gitlab::names as gitlab;
use super::jenkins::names as jenkins;
pub use super::series::series;
use crate::model::Axis;

/// The axes in a job's name.
pub fn axes(name: &str) -> Vec<Axis> {
    if let Some(axes) = jenkins::axes(name) {
        return axes;
    }
    let mut lists: Vec<&str> = github::workflow_parts(name)
        .filter_map(value_list)
        .collect();
    if lists.is_empty() {
        lists.extend(value_list(name));
    }
    let mut axes = Vec::new();
    for list in lists {
        for value in list.split(", ") {
            axes.push(Axis {
                name: None,
                value: value.to_owned(),
            });
        }
    }
    axes
}

fn value_list(name: &str) -> Option<&str> {
    gitlab::matrix_values(name).or_else(|| github::matrix_values(name))
}

/// Whether a job that has this step ran to its end.
pub fn is_last_step(name: &str) -> bool {
    name == github::LAST_STEP || name == azure::LAST_STEP
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_read_from_each_ci_s_names() {
        let read = |name| {
            let each = axes(name)
                .into_iter()
                .map(|axis| format!("{}={}", axis.name.unwrap_or_default(), axis.value));
            each.collect::<Vec<_>>().join(" ")
        };
        assert_eq!(read("test (linux, 3.11)"), "=linux =3.11");
        assert_eq!(read("build (linux) / lint (fast)"), "=linux =fast");
        assert_eq!(read("test: [linux, 1.80]"), "=linux =1.80");
        assert_eq!(read("Matrix - OS = 'linux', JDK = '21'"), "OS=linux JDK=21");
        assert_eq!(read("jdk=21,os=linux"), "jdk=21 os=linux");
        assert_eq!(read("lint"), "");
    }
}
