//! The two columns that `gh run view --log` puts before each line.

pub struct Columns<'a> {
    pub job: &'a [u8],
    pub step: &'a [u8],
    /// The line as the job's own log has it.
    pub rest: &'a [u8],
}

pub fn split_columns(line: &[u8]) -> Option<Columns<'_>> {
    let mut tabs = memchr::memchr_iter(b'\t', line);
    let job_end = tabs.next()?;
    let step_end = tabs.next()?;
    Some(Columns {
        job: &line[..job_end],
        step: &line[job_end + 1..step_end],
        rest: &line[step_end + 1..],
    })
}
