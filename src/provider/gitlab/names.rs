//! How GitLab names the jobs of a matrix.

/// The list in `test: [linux, 1.80]`.
pub fn matrix_values(name: &str) -> Option<&str> {
    let (_, rest) = name.split_once(": [")?;
    rest.strip_suffix(']')
}
