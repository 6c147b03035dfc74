//! A suite's results as JUnit XML: a test suite for each file, and a test case for each expectation.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::suite::{TestFailure, TestResult};

/// XML forbids these characters, but `quick_junit` removes only the forbidden control characters.
const NONCHARACTERS: [char; 2] = ['\u{fffe}', '\u{ffff}'];

pub fn render_junit(results: &[TestResult]) -> String {
    let mut report = Report::new("minimp");
    for file_results in results.chunk_by(|left, right| left.file == right.file) {
        let mut suite = TestSuite::new(file_results[0].file.as_str());
        for result in file_results {
            suite.add_test_case(build_test_case(result));
        }
        suite.set_time(sum_times(file_results));
        report.add_test_suite(suite);
    }
    report.set_time(sum_times(results));
    report.to_string().expect("writing to a string cannot fail").replace(NONCHARACTERS, "")
}

fn build_test_case(result: &TestResult) -> TestCase {
    let status = match &result.failure {
        None => TestCaseStatus::success(),
        Some(TestFailure { message, details }) => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_type("expectation").set_message(message.as_str()).set_description(details.as_str());
            status
        }
    };
    let mut test_case = TestCase::new(result.name.as_str(), status);
    test_case.set_classname(result.file.as_str()).set_time(result.time);
    test_case
}

fn sum_times(results: &[TestResult]) -> Duration {
    results.iter().map(|result| result.time).sum()
}
