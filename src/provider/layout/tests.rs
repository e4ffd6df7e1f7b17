use super::{Member, Place, place};

const BANNER: &[u8] = b"2026-03-01T10:00:00.0000000Z Current runner version: '2.0'\n";

fn places(paths: &[String]) -> Vec<Place> {
    let members: Vec<_> = paths
        .iter()
        .map(|path| Member { path, head: BANNER })
        .collect();
    place(&members)
}

/// With a pass over all members for each run, this takes minutes.
#[test]
fn thousands_of_runs_are_placed_in_each_layout() {
    const RUNS: usize = 8000;
    let layouts: [&[&str]; 5] = [
        &["run-N/build.log"],
        &["run-N/0_build.txt", "run-N/build/system.txt"],
        &["appN/builds/1/log", "appN/nextBuildNumber"],
        &["copies/N/log", "copies/N/log-index", "copies/N/changes"],
        &["try-N/log"],
    ];
    for layout in layouts {
        let mut paths = Vec::new();
        for run in 0..RUNS {
            for path in layout {
                paths.push(path.replacen('N', &run.to_string(), 1));
            }
        }
        let mut keys = Vec::new();
        for place in places(&paths) {
            if let Place::Log(run, _) = place {
                keys.push(run.key);
            }
        }
        assert_eq!(keys.len(), RUNS, "{layout:?}");
        keys.dedup();
        assert_eq!(keys.len(), RUNS, "{layout:?}");
    }
}

#[test]
fn whole_jobs_whose_names_were_cut_take_their_folders_in_order() {
    let cut = "test (a rather long list of matrix values, cut";
    let paths = [
        format!("0_{cut}.txt"),
        format!("1_{cut}.txt"),
        format!("{cut} here)/2_First.txt"),
        format!("{cut} there)/2_Second.txt"),
    ];
    let mut steps = Vec::new();
    for place in places(&paths) {
        if let Place::Log(_, job) = place {
            steps.extend(job.steps.into_iter().map(|step| step.name));
        }
    }
    assert_eq!(steps, ["First", "Second"]);
}
