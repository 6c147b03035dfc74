//! Distinguishes annotations from comments, so that text which looks like a check is never silently ignored.

/// The first words of ACSL's clauses and annotations, including those that MiniMP rejects.
const ANNOTATION_KEYWORDS: [&str; 24] = [
    "requires",
    "ensures",
    "assigns",
    "waitsfor",
    "behavior",
    "collective",
    "assume",
    "assumes",
    "assert",
    "check",
    "admit",
    "invariant",
    "reachable",
    "loop",
    "global",
    "ghost",
    "predicate",
    "logic",
    "lemma",
    "axiomatic",
    "terminates",
    "decreases",
    "complete",
    "disjoint",
];

pub enum CommentKind {
    Plain,
    /// Resembles an annotation but does not have the form of one. It gets a warning.
    Unchecked,
    /// Parsed as a contract, starting `marker_length` bytes into the body.
    Annotation {
        marker_length: usize,
    },
}

/// Classifies the `body` of a comment: the text after its `//` or `/*`.
///
/// `/*@` always starts an annotation. The other markers (`//@`, `/**@`, `/* @`, `// @`) also occur in
/// documentation comments, as in `/** @param n */`, so they start one only before text that reads as a clause.
pub fn classify_comment(body: &str, is_line_comment: bool, continues_annotation: bool) -> CommentKind {
    let after_decoration =
        body.trim_start_matches(|character: char| character.is_whitespace() || "/*!".contains(character));
    let Some(text) = after_decoration.strip_prefix('@') else { return CommentKind::Plain };
    let annotation = CommentKind::Annotation { marker_length: body.len() - text.len() };
    let has_exact_marker = body.starts_with('@');
    if has_exact_marker && (!is_line_comment || continues_annotation) {
        return annotation;
    }

    let text = text.trim_start_matches(|character: char| character.is_whitespace() || character == '@');
    let first_word = text.split(|character: char| !character.is_alphanumeric()).next().unwrap_or_default();
    let has_keyword = ANNOTATION_KEYWORDS.contains(&first_word);
    let has_terminator = text.contains(';') || text.trim_end().ends_with(':');
    if has_exact_marker {
        if has_keyword || text.trim_end().ends_with(';') {
            annotation
        } else if first_word.is_empty() {
            CommentKind::Plain
        } else {
            CommentKind::Unchecked
        }
    } else if has_keyword && has_terminator {
        annotation
    } else if has_keyword {
        CommentKind::Unchecked
    } else {
        CommentKind::Plain
    }
}
