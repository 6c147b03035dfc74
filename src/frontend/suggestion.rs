//! Spelling suggestions for undeclared names.

/// These two limits bound the time that is spent on edit distances.
const MAX_CANDIDATE_COUNT: usize = 2_000;
const MAX_COMPARED_CHARACTERS: usize = 40;

/// A help message with the candidate that has the least edit distance to `name`, if that is at most a third of the
/// length of `name`. Case is ignored.
pub fn suggest_spelling<'n>(name: &str, candidates: impl Iterator<Item = &'n str>) -> Option<String> {
    let normalized_name = normalize_name(name);
    let (distance, closest) = candidates
        .take(MAX_CANDIDATE_COUNT)
        .map(|candidate| (strsim::osa_distance(&normalized_name, &normalize_name(candidate)), candidate))
        .min()?;
    if distance > normalized_name.len() / 3 {
        return None;
    }
    Some(format!("did you mean `{closest}`?"))
}

fn normalize_name(name: &str) -> String {
    name.chars().take(MAX_COMPARED_CHARACTERS).collect::<String>().to_lowercase()
}
