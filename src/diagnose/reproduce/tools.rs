//! Whose templates are tried for a finding.

use crate::model::{Finding, Role, TestResult};

/// Stands for every tool in a template's `tools`.
const ANY_TOOL: &str = "*";

/// The narrowest first: its test's runner, the build tool that names its target, its own tool, and its wrappers.
pub fn concerned_with(
    finding: &Finding,
    result: Option<&TestResult>,
    all: &[Finding],
) -> Vec<String> {
    let mut tools = Vec::new();
    tools.extend(
        result
            .and_then(|result| result.runner.as_deref())
            .map(str::to_owned),
    );
    if let Some(target) = finding.targets.first() {
        for other in all {
            if other.role == Role::Consequence && other.targets.contains(target) {
                tools.push(other.tool.clone());
            }
        }
    }
    tools.push(finding.tool.clone());
    tools.extend(finding.via.iter().map(|via| via.tool.clone()));
    tools.push(ANY_TOOL.to_owned());
    tools
}
