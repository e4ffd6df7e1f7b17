//! The test results that a build has published, by job.

use std::collections::HashMap;

use super::api::Api;
use super::jobs::JobRecord;
use crate::remote::http::json::{self, PagedApi, Value};
use crate::remote::http::urls::encode;
use crate::remote::http::{Result, empty_if_absent};
use crate::remote::service::{FetchedTestReport, MOST_TEST_RESULTS, too_many_test_results};
use crate::source::junit::{CaseOutcome, TestCaseResult};

/// The most that the API gives at once.
const RESULTS_IN_A_PAGE: usize = 1000;

#[derive(Default)]
pub struct TestRuns {
    /// The test runs of finished builds, by build id.
    finished: HashMap<u64, Vec<Value>>,
}

impl TestRuns {
    /// `siblings` are all jobs of the build, `job` among them.
    pub fn for_job(
        &mut self,
        api: &Api,
        job: &JobRecord,
        siblings: &[&JobRecord],
    ) -> Result<Vec<FetchedTestReport>> {
        let mut runs = self.of_build(api, job)?;
        runs.retain(|run| {
            owner(run, siblings).is_some_and(|owner| owner.identity() == job.identity())
        });
        let total = runs.iter().filter_map(|run| run["totalTests"].as_u64());
        let source = format!(
            "{}&view=ms.vss-test-web.build-test-results-tab",
            api.page(job.build)
        );
        if total.fold(0, u64::saturating_add) > MOST_TEST_RESULTS as u64 {
            return Err(too_many_test_results());
        }
        let mut results = Vec::new();
        for run in &runs {
            read_results(api, json::id(run), &mut results)?;
        }
        if results.is_empty() {
            return Ok(Vec::new());
        }
        let report = FetchedTestReport::from_cases(source, results.iter().map(test_case))?;
        Ok(vec![report])
    }

    fn of_build(&mut self, api: &Api, job: &JobRecord) -> Result<Vec<Value>> {
        if let Some(runs) = self.finished.get(&job.build) {
            return Ok(runs.clone());
        }
        let build = encode(&format!("vstfs:///Build/Build/{}", job.build));
        let path = format!("test/runs?buildUri={build}&includeRunDetails=true");
        let runs = empty_if_absent(api.all(&path, "/value"))?;
        if job.has_build_ended {
            self.finished.insert(job.build, runs.clone());
        }
        Ok(runs)
    }
}

/// The try of a job that published a test run: the one that the run names, or else the only one that ran at the time.
fn owner<'a>(run: &Value, jobs: &[&'a JobRecord]) -> Option<&'a JobRecord> {
    let mut candidates = jobs.to_vec();
    if let Some(identifier) = identifier_in(&run["pipelineReference"]) {
        let is_named = |job: &&JobRecord| {
            job.record["identifier"]
                .as_str()
                .is_some_and(|own| without_default_stage(own) == identifier)
        };
        if candidates.iter().any(is_named) {
            candidates.retain(is_named);
        }
    }
    if candidates.len() > 1 {
        let created = json::time(&run["createdDate"])?;
        let has_begun = |job: &&JobRecord| {
            json::time(&job.record["startTime"]).is_some_and(|start| start <= created)
        };
        let is_over = |job: &&JobRecord| {
            json::time(&job.record["finishTime"]).is_some_and(|end| end < created)
        };
        candidates.retain(|job| has_begun(job) && !is_over(job));
    }
    match candidates[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The form in which a timeline names a job: `Stage.Phase.Job`.
fn identifier_in(reference: &Value) -> Option<String> {
    let stage = reference["stageReference"]["stageName"].as_str()?;
    let phase = reference["phaseReference"]["phaseName"].as_str()?;
    let job = reference["jobReference"]["jobName"].as_str()?;
    Some(without_default_stage(&format!("{stage}.{phase}.{job}")).to_owned())
}

fn without_default_stage(identifier: &str) -> &str {
    identifier.strip_prefix("__default.").unwrap_or(identifier)
}

/// Passed results are read too: they make the counts true, and show that a test was fixed.
fn read_results(api: &Api, run: u64, results: &mut Vec<Value>) -> Result<()> {
    for skipped in (0..).step_by(RESULTS_IN_A_PAGE) {
        let path = format!("test/runs/{run}/results?$top={RESULTS_IN_A_PAGE}&$skip={skipped}");
        let mut page = api.first_page(&path, "/value")?;
        let is_last = page.len() < RESULTS_IN_A_PAGE;
        results.append(&mut page);
        if results.len() > MOST_TEST_RESULTS {
            return Err(too_many_test_results());
        }
        if is_last {
            break;
        }
    }
    Ok(())
}

fn test_case(result: &Value) -> TestCaseResult<'_> {
    let text = |field: &str| result[field].as_str().filter(|text| !text.is_empty());
    let name = text("automatedTestName")
        .or(text("testCaseTitle"))
        .unwrap_or_default();
    // From a JUnit file the storage is the class. From a TRX file it is the assembly, and the name is whole.
    let class = text("automatedTestStorage").filter(|_| text("automatedTestType") == Some("JUnit"));
    TestCaseResult {
        class: class.unwrap_or_default(),
        name,
        seconds: result["durationInMs"]
            .as_f64()
            .map(|milliseconds| milliseconds / 1e3),
        outcome: match text("outcome") {
            Some("Passed") => CaseOutcome::Passed,
            Some("Failed" | "Error" | "Timeout" | "Aborted") => CaseOutcome::Failed,
            _ => CaseOutcome::Skipped,
        },
        message: text("errorMessage").unwrap_or_default(),
        trace: text("stackTrace").unwrap_or_default(),
    }
}
