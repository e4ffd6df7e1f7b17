//! How Jenkins names branches and matrix cells.

use crate::model::Axis;

/// Starts the name of a declarative pipeline's cell.
pub const MATRIX_CELL: &str = "Matrix - ";

/// The name in the label of a parallel branch's block.
pub fn branch_name(label: &str) -> Option<&str> {
    label.strip_prefix("Branch: ")
}

/// The axes of `Matrix - OS = 'linux', JDK = '21'` or `app » jdk=21,os=linux`. `None` for any other name.
pub fn axes(name: &str) -> Option<Vec<Axis>> {
    if let Some(cell) = name.strip_prefix(MATRIX_CELL) {
        return Some(declarative_axes(cell));
    }
    let cell = name.rsplit(" » ").next().unwrap_or(name);
    let (first_axis, _) = cell.split_once('=')?;
    if first_axis.contains(' ') || cell.contains(['(', '[']) {
        return None;
    }
    Some(classic_axes(cell))
}

fn declarative_axes(cell: &str) -> Vec<Axis> {
    let cell = cell.strip_suffix('\'').unwrap_or(cell);
    let mut axes = Vec::new();
    for pair in cell.split("', ") {
        if let Some((name, value)) = pair.split_once(" = '") {
            axes.push(axis(name, value));
        }
    }
    axes
}

/// Empty unless every part is a pair.
fn classic_axes(cell: &str) -> Vec<Axis> {
    let mut axes = Vec::new();
    for pair in cell.split(',') {
        let Some((name, value)) = pair.split_once('=') else {
            return Vec::new();
        };
        axes.push(axis(name, value));
    }
    axes
}

fn axis(name: &str, value: &str) -> Axis {
    Axis {
        name: Some(name.trim().to_owned()),
        value: value.to_owned(),
    }
}
