//! The `// expect:` lines of a file, and whether a report meets one.

use clap::Parser;
use itertools::Itertools;

use super::arguments::{ModelArgs, summarize_usage_error};
use crate::base::source::SourceMap;
use crate::base::verdict::{Kind as ViolationKind, Verdict};
use crate::driver::Report;

/// Marks the lines at which a violation is expected.
const LINE_MARKER: &str = "//~";
/// The keywords that start an expectation, each with its command.
const KEYWORDS: [(&str, ExpectationCommand); 2] =
    [("expect", ExpectationCommand::Check), ("expect-prove", ExpectationCommand::Prove)];

/// Displays as the name of the subcommand.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ExpectationCommand {
    Check,
    Prove,
}

pub struct Expectation {
    pub line: usize,
    pub command: ExpectationCommand,
    /// The accepted verdicts and violation kinds, separated by `|`.
    pub outcomes: String,
    pub option_words: Vec<String>,
    /// The parsed `option_words`, or what is wrong with the line.
    pub model_args: Result<ModelArgs, String>,
}

pub fn parse_expectations(text: &str) -> Vec<Expectation> {
    // The source map normalizes the byte-order mark and the line endings, as it does for the parser.
    let mut sources = SourceMap::default();
    sources.add_file(String::new(), text);
    let numbered_lines = (1..).zip(sources.files[0].text.lines());
    numbered_lines
        .filter_map(|(line, text)| parse_expectation(line, text).or_else(|| find_near_miss(line, text)))
        .collect()
}

fn parse_expectation(line: usize, text: &str) -> Option<Expectation> {
    let (keyword, arguments) = text.trim_start().strip_prefix("//")?.split_once(':')?;
    let (_, command) = KEYWORDS.into_iter().find(|(known_keyword, _)| *known_keyword == keyword.trim())?;
    let mut outcome_words = shlex::split(arguments).unwrap_or_default();
    let first_option_index = outcome_words.iter().position(|word| word.starts_with('-'));
    let option_words = outcome_words.split_off(first_option_index.unwrap_or(outcome_words.len()));
    let outcomes = outcome_words.concat();
    let model_args = parse_arguments(&outcomes, &option_words);
    Some(Expectation { line, command, outcomes, option_words, model_args })
}

fn parse_arguments(outcomes: &str, option_words: &[String]) -> Result<ModelArgs, String> {
    if let Some(unknown) = outcomes.split('|').find(|outcome| !is_outcome(outcome)) {
        return Err(format!("`{}` is neither a verdict nor a kind of violation", unknown.escape_debug()));
    }
    // Whoever runs a suite has agreed to check programs, not to run commands that they name.
    if option_words.iter().any(|word| word.starts_with("--solver")) {
        return Err("`--solver` belongs on the command line, not in a file".into());
    }
    ModelArgs::try_parse_from(option_words).map_err(|error| summarize_usage_error(&error))
}

/// A malformed expectation, for text that was probably meant as one. Ignoring it would let the suite pass.
fn find_near_miss(line: usize, text: &str) -> Option<Expectation> {
    // Every other part is inside a string literal.
    let code_and_comments = text.split('"').step_by(2).join(" ");
    let is_decoration = |character: char| character.is_whitespace() || "*!~#".contains(character);
    let mut comments = code_and_comments.split('/').map(|comment| comment.trim_matches(is_decoration));
    if !comments.any(resembles_expectation) {
        return None;
    }
    let help = "write `// expect: OUTCOME OPTIONS` or `// expect-prove: OUTCOME OPTIONS`, on a line of its own";
    Some(Expectation {
        line,
        command: ExpectationCommand::Check,
        outcomes: "?".into(),
        option_words: Vec::new(),
        model_args: Err(help.into()),
    })
}

/// Whether a comment is a word like `expect`, then outcomes, then options or nothing.
fn resembles_expectation(comment: &str) -> bool {
    const MAX_EDIT_DISTANCE: usize = 2;
    let comment = comment.to_lowercase();
    let mut words = comment
        .split(|character: char| character.is_whitespace() || ":=|,".contains(character))
        .filter(|word| !word.is_empty())
        .peekable();
    let Some(keyword) = words.next() else { return false };
    words.next_if(|&word| word == "prove" || word == "check");
    let is_keyword = keyword.starts_with("expect")
        || KEYWORDS.iter().any(|(known_keyword, _)| {
            keyword.len() <= 2 * known_keyword.len()
                && strsim::osa_distance(keyword, known_keyword) <= MAX_EDIT_DISTANCE
        });
    let outcome_count = words.peeking_take_while(|word| is_outcome(word)).count();
    let has_colon = comment.contains(':');
    let has_options = words.peek().is_some_and(|word| word.starts_with('-') && word.len() > 1);
    is_keyword && outcome_count > 0 && (has_colon || has_options || words.peek().is_none())
}

fn is_outcome(word: &str) -> bool {
    word.parse::<Verdict>().is_ok() || word.parse::<ViolationKind>().is_ok()
}

impl Expectation {
    /// The actual outcome, or `None` if `report` meets the expectation.
    pub fn describe_mismatch(&self, report: &Report) -> Option<String> {
        if report.internal_error().is_some() {
            return Some("an internal error".into());
        }
        let verdict = report.verdict().to_string();
        let Some((violation, kind)) = report.violation().zip(report.kind()) else {
            return if self.accepts_outcome(&verdict) { None } else { Some(verdict) };
        };
        let line = report.sources.line(violation.span);
        if !self.accepts_outcome(&verdict) && !self.accepts_outcome(&kind.to_string()) {
            return Some(format!("{kind} at line {line}"));
        }
        let has_markers = report.sources.files[0].text.contains(LINE_MARKER);
        let line_text = report.sources.file(violation.span).text.lines().nth(line - 1).unwrap_or_default();
        if has_markers && !line_text.contains(LINE_MARKER) {
            return Some(format!("{kind} at line {line}, which is not marked `{LINE_MARKER}`"));
        }
        None
    }

    fn accepts_outcome(&self, outcome: &str) -> bool {
        self.outcomes.split('|').any(|accepted| accepted == outcome)
    }
}
